#!/usr/bin/env python3
"""With no GPU: reading a generated job with skewed, drifting clocks and a planted straggler."""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from common import BUILD, Check, print_verdicts

GENERATE = BUILD / "tests" / "bench" / "generate_job"
OPEN_FILES = 1024  # The usual soft limit, here made the hard one too.


def generate(folder: Path, ranks: int, events: float) -> tuple[Path, Any]:
    """The job's folder, which is kept for the next run, and the truth about it."""
    job = folder / f"job-{ranks}-{events:.0f}"
    truth = job.with_suffix(".truth")
    if not truth.exists():
        job.mkdir(parents=True, exist_ok=True)
        truth.write_bytes(subprocess.check_output([GENERATE, job, str(ranks), str(events)]))
    return job, json.loads(truth.read_text())


def clock_error_ns(clocks: list[dict[str, Any]], truth: Any) -> float:
    """How far apart the corrected clocks put one true moment, at the job's start or its end."""

    def reading(clock: dict[str, Any], true_ns: int) -> float:
        planted = truth["clocks"][clock["host"]]
        moved = planted["skew_ns"] + true_ns * (1 + planted["drift"]) + clock["offset_ns"]
        return float(moved + clock["drift_ppm"] * 1e-6 * (moved - origin - clock["pivot_ns"]))

    origin = min(truth["clocks"][clock["host"]]["skew_ns"] + clock["offset_ns"] for clock in clocks)
    moments = [[reading(clock, ns) for clock in clocks] for ns in (0, truth["span_ns"])]
    return max(max(readings) - min(readings) for readings in moments)


def measure(job: Path, *arguments: str) -> tuple[Any, float, float]:
    """The command's JSON, its seconds and its peak MiB."""
    peak = job.with_suffix(".peak")
    command: list[str | Path] = ["time", "-f", "%M", "-o", peak, BUILD / "gpuperf", *arguments]
    start = time.perf_counter()
    printed = subprocess.check_output([*command, job, "--format", "json"])
    return json.loads(printed), time.perf_counter() - start, int(peak.read_text()) / 1024


def check_summary(job: Path, truth: Any) -> list[Check]:
    report, seconds, mib = measure(job, "report", "--sort", "kernel")
    is_exact = (report["calls"], report["total_ns"]) == (truth["kernels"], truth["kernel_ns"])
    return [
        ("Kernel summary: totals", "exact", f"{report['calls']:,} kernels", is_exact),
        ("Kernel summary: time", "under 15 s", f"{seconds:.1f} s", seconds < 15),
        ("Kernel summary: memory", "under 512 MiB", f"{mib:.0f} MiB", mib < 512),
    ]


def check_explanation(job: Path, truth: Any) -> list[Check]:
    answer, seconds, mib = measure(job, "explain")
    error_us = clock_error_ns(answer["clocks"], truth) / 1000
    stated_us = max(clock["uncertainty_ns"] for clock in answer["clocks"]) / 1000
    named = [each["rank"] for each in answer["findings"] if each["cause"] == "straggler"]
    print(f"explain took {seconds:.1f} s and {mib:.0f} MiB; it states {stated_us:.1f} us\n")
    return [
        ("Any two clocks", "within 10 us", f"{error_us:.1f} us", error_us < 10),
        ("Stragglers", str([truth["straggler"]]), str(named), named == [truth["straggler"]]),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the job's traces")
    parser.add_argument("--ranks", type=int, default=512)
    parser.add_argument("--events", type=float, default=1e6, help="of each rank")
    options = parser.parse_args()
    job, truth = generate(options.folder, options.ranks, options.events)
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    return 0 if print_verdicts(check_summary(job, truth) + check_explanation(job, truth)) else 1


if __name__ == "__main__":
    sys.exit(main())
