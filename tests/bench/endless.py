#!/usr/bin/env python3
"""On the fake CUDA: checks that memory stays flat over 100 M events, whatever never repeats."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, Check, ask, format_table, print_verdicts, show
from soak import MOST_GROWTH_MIB, growth_mib, watch

KEEPING = {
    "ring-time": ["--ring", "2s"],
    "ring-size": ["--ring", "16M"],
    "rotate": ["--rotate", "4M", "--keep", "3"],
    "file": [],
}
# What never repeats, and how many replays of 4 kernels each request has.
NOVELTIES = {"nothing": 4, "names": 4, "allocations": 4, "graphs": 20, "threads": 100, "all": 60}
EVENTS_PER_REPLAY = 5
CASES = [f"ring-size:{novelty}" for novelty in NOVELTIES]
CASES += [f"{keeping}:all" for keeping in KEEPING if keeping != "ring-size"]


def run_case(gpuperf: Path, case: str, events: int) -> tuple[list[str], list[Check]]:
    keeping, novelty = case.split(":")
    replays = NOVELTIES[novelty]
    requests = events // (replays * EVENTS_PER_REPLAY)
    scenario = [f"{BUILD}/tests/scenarios/scenario", "churn", novelty, str(requests), str(replays)]
    fake = BUILD / "tests" / "fake"
    with tempfile.TemporaryDirectory(prefix="endless.") as folder:
        trace = Path(folder) / "trace.data"
        start = time.monotonic()
        recorder = subprocess.Popen(
            [gpuperf, "record", "-o", trace, *KEEPING[keeping], "--", *scenario],
            env={**os.environ, "LD_LIBRARY_PATH": f"{fake}:{fake}/cupti13"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        # The ring is written out as the recorder ends, when the target is gone.
        samples = [each for each in watch(recorder, 3600) if each[1]["Target"]]
        wall_s = time.monotonic() - start
        said = recorder.communicate()[1].decode()
        info = ask(gpuperf, "info", trace)

    is_whole = recorder.returncode == 0 and "none lost" in said and info["complete"]
    checks = [(f"{case}: whole", "True", str(is_whole), is_whole)]
    row = [case, show(requests), show(wall_s)]
    for memory in ("Recorder", "Target"):
        growth = growth_mib(samples, memory)
        row += [show(max((each[memory] or 0 for _, each in samples), default=None))]
        row += [show(growth, ".1f")]
        what = f"{case}: {memory.lower()} MiB added in the second half"
        is_flat = growth is not None and growth <= MOST_GROWTH_MIB
        checks.append((what, f"at most {MOST_GROWTH_MIB}", show(growth, ".1f"), is_flat))
    return row, checks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuperf", type=Path, default=BUILD / "gpuperf")
    parser.add_argument("--events", type=float, default=100e6, help="at least, in each case")
    parser.add_argument(
        "cases",
        nargs="*",
        default=CASES,
        metavar="KEEPING:NOVELTY",
        help=f"one of {', '.join(KEEPING)}, and one of {', '.join(NOVELTIES)}",
    )
    options = parser.parse_args()
    rows = [["Case", "Requests", "Seconds", "Recorder MiB", "added", "Target MiB", "added"]]
    checks: list[Check] = []
    for case in options.cases:
        row, verdicts = run_case(options.gpuperf.resolve(), case, int(options.events))
        rows.append(row)
        checks += verdicts
    print(format_table(rows), flush=True)
    return 0 if print_verdicts(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
