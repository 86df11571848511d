"""What --mem-access costs on a kernel that is bound by memory. Needs a GPU, alone.

python3 tests/bench/mem_access.py build/gpuperf [--triad PROGRAM]
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ELEMENTS = 1 << 26
ACCESSES_PER_LAUNCH = 3 * ELEMENTS // 32
LAUNCHES = 8
MOST_SLOWDOWN = 60
MOST_BYTES = 4
LEAST_RATE = 20e6


def launch_seconds(command: list[object]) -> list[float]:
    """What each launch took, without the first, which loads and patches the kernel."""
    words = [*map(str, command), str(ELEMENTS), str(LAUNCHES)]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [float(line) for line in output.split()][1:]


def check_totals(gpuperf: Path, trace: Path) -> None:
    command = [str(gpuperf), "report", "--sort", "access", "--format", "json", str(trace)]
    rows = json.loads(subprocess.check_output(command))["rows"]
    assert sum(row["requests"] for row in rows) == LAUNCHES * ACCESSES_PER_LAUNCH
    assert sum(row["sectors"] for row in rows) == 4 * LAUNCHES * ACCESSES_PER_LAUNCH


def trace_rate(gpuperf: Path, triad: Path, trace: Path) -> float:
    """Accesses a second, from the end of the first launch until the recorder has ended."""
    command = [gpuperf, "record", "--mem-access=trace", "-o", trace, triad]
    with subprocess.Popen(
        [*map(str, command), str(ELEMENTS), str(LAUNCHES)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as recorder:
        assert recorder.stdout and recorder.stderr
        recorder.stdout.readline()
        start = time.monotonic()
        launches = [float(line) for line in recorder.stdout]
        summary = recorder.stderr.read()
    seconds = time.monotonic() - start
    print(f"tracing: launches took {sum(launches):.2f} s of {seconds:.2f} s")
    kept = re.search(r"kept ([\d,]+) warp accesses, none lost", summary)
    assert kept and int(kept[1].replace(",", "")) == LAUNCHES * ACCESSES_PER_LAUNCH, summary
    return (LAUNCHES - 1) * ACCESSES_PER_LAUNCH / seconds


def measure(gpuperf: Path, triad: Path, trace: Path) -> bool:
    bare = statistics.median(launch_seconds([triad]))
    patched = launch_seconds([gpuperf, "record", "--mem-access", "-o", trace, triad])
    slowdown = statistics.median(patched) / bare
    check_totals(gpuperf, trace)
    rate = trace_rate(gpuperf, triad, trace)
    check_totals(gpuperf, trace)
    size = trace.stat().st_size / (LAUNCHES * ACCESSES_PER_LAUNCH)
    print(f"bare: {bare * 1e6:.0f} us a launch, {12 * ELEMENTS / bare / 1e12:.2f} TB/s")
    figures = [
        (f"totals: {slowdown:.1f} times slower", slowdown <= MOST_SLOWDOWN),
        (f"trace: {size:.3f} bytes an access", size < MOST_BYTES),
        (f"trace: {rate / 1e6:.1f} M accesses a second", rate >= LEAST_RATE),
    ]
    for words, is_met in figures:
        print(words, "" if is_met else "(MISSED)")
    return all(is_met for _, is_met in figures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuperf", type=Path)
    parser.add_argument("--triad", type=Path, help="access/triad.cu, already built")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        triad = options.triad or Path(folder, "triad")
        if not options.triad:
            source = Path(__file__).parent / "access" / "triad.cu"
            subprocess.run(["nvcc", "-arch=native", "-lineinfo", source, "-o", triad], check=True)
        is_met = measure(options.gpuperf.resolve(), triad.resolve(), Path(folder, "trace.data"))
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
