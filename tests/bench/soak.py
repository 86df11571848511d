#!/usr/bin/env python3
"""On a GPU: records 30 M graph kernels, and checks the count, the times and that memory is flat."""

import argparse
import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, ask, format_table, print_verdicts, show
from turns import memory_mib, process_status

NODES = 1000
SAMPLE_PERIOD_S = 0.5
MOST_GROWTH_MIB = 16
MEMORIES = ("Target", "Recorder", "GPU")
Sample = tuple[float, dict[str, float | None]]


def find_target(recorder: int) -> int:
    """The pid of the scenario that the recorder runs, or 0."""
    for path in Path("/proc").glob("[0-9]*"):
        status = process_status(int(path.name))
        if status.get("PPid") == str(recorder) and status["Name"].startswith("scenario"):
            return int(path.name)
    return 0


def gpu_memory_mib() -> float | None:
    """Of the whole first GPU, since containers hide each process's share."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "-i", "0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    used = subprocess.run(query, check=False, capture_output=True, text=True).stdout.strip()
    return float(used) if used.isdigit() else None


def watch(recorder: subprocess.Popen[bytes], limit_s: float) -> list[Sample]:
    start = time.monotonic()
    samples: list[Sample] = []
    target = 0
    while recorder.poll() is None:
        elapsed_s = time.monotonic() - start
        if elapsed_s > limit_s + 5:
            recorder.kill()
        elif elapsed_s > limit_s:
            recorder.terminate()
        target = target or find_target(recorder.pid)
        levels = [memory_mib(target, "VmRSS"), memory_mib(recorder.pid, "VmRSS"), gpu_memory_mib()]
        samples.append((elapsed_s, dict(zip(MEMORIES, levels, strict=True))))
        with contextlib.suppress(subprocess.TimeoutExpired):
            recorder.wait(SAMPLE_PERIOD_S)
    return samples


def growth_mib(samples: list[Sample], memory: str) -> float | None:
    """How far the peak of the second half lies over that of the first."""
    levels = [level for _, each in samples if (level := each[memory]) is not None]
    half = len(levels) // 2
    return max(levels[half:]) - max(levels[:half]) if half else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuperf", type=Path, default=BUILD / "gpuperf")
    parser.add_argument("--scenario", type=Path, default=BUILD / "tests/scenarios/scenario")
    parser.add_argument("--replays", type=int, default=30000, help=f"of {NODES} kernels each")
    parser.add_argument("--limit", type=float, default=120, help="seconds before it is stopped")
    options = parser.parse_args()
    gpuperf = options.gpuperf.resolve()
    with tempfile.TemporaryDirectory(prefix="soak.") as folder:
        trace = Path(folder) / "soak.data"
        scenario = [options.scenario.resolve(), "graph", str(NODES), str(options.replays)]
        start = time.monotonic()
        recorder = subprocess.Popen([gpuperf, "record", "-o", trace, "--", *scenario])
        samples = watch(recorder, options.limit)
        wall_s = time.monotonic() - start
        rows = [["Seconds", *(f"{memory} MiB" for memory in MEMORIES)]]
        for elapsed_s, levels in samples[:: max(1, len(samples) // 12)]:
            rows.append([show(elapsed_s, ".1f"), *map(show, levels.values())])
        print(format_table(rows), flush=True)
        info = ask(gpuperf, "info", trace)
        size = trace.stat().st_size

    kernels, expected = info["counts"]["kernel"], NODES * options.replays
    print(f"{kernels / wall_s:,.0f} kernels a second over {wall_s:.1f} s, start and end included;")
    print(f"{size / max(kernels, 1):.2f} bytes a kernel.\n")
    checks = [
        ("Exit status", "0", str(recorder.returncode), recorder.returncode == 0),
        ("Kernels", show(expected), show(kernels), kernels == expected),
        ("Complete", "True", str(info["complete"]), info["complete"]),
    ]
    for name in ("lost", "untimed", "uncorrelated"):
        checks.append((name.capitalize(), "0", show(info[name]), info[name] == 0))
    for memory in MEMORIES:
        growth = growth_mib(samples, memory)
        is_flat = growth is not None and growth <= MOST_GROWTH_MIB
        what = f"{memory} MiB added in the second half"
        checks.append((what, f"at most {MOST_GROWTH_MIB}", show(growth, ".1f"), is_flat))
    return 0 if print_verdicts(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
