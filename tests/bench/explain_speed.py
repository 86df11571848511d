#!/usr/bin/env python3
"""With no GPU: explain's speed and memory on two cores."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from common import BUILD, Check, print_verdicts
from reading import GENERATE, Bench, Trace

LEAST_RATE = 5
MOST_MIB = 512


def faulty_trace(folder: Path, events: float) -> Trace:
    path = folder / f"{events:.0f}-faulty.data"
    generator = GENERATE.with_name("generate_faulty")
    truth = path.with_suffix(".truth")
    if not truth.exists() or truth.stat().st_mtime < generator.stat().st_mtime:
        truth.write_bytes(subprocess.check_output([generator, path, str(events)]))
    return Trace(path, json.loads(truth.read_text()))


def measure(bench: Bench, what: str, trace: Trace, fewest_findings: int) -> list[Check]:
    cost = bench.run("explain", "--format", "json", trace.path)
    answer = json.loads((bench.folder / "stdout").read_text())
    (device,) = answer["devices"]
    if sum(device["idle_by_cause"].values()) + device["busy_ns"] != device["span_ns"]:
        raise ValueError(f"{what}: the parts do not add up")
    if len(answer["findings"]) < fewest_findings:
        raise ValueError(f"{what}: only {len(answer['findings'])} findings")
    rate = trace.rate(cost)
    size = f"{what}, {trace.truth['events'] / 1e6:.3g} M events"
    return [
        (what, f"{LEAST_RATE} M events/s", f"{rate:.1f} M events/s", rate >= LEAST_RATE),
        (size, f"under {MOST_MIB} MiB", str(cost), cost.mib < MOST_MIB),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=BUILD / "bench", help="keeps the inputs")
    parser.add_argument("--events", type=float, default=1e8)
    options = parser.parse_args(namespace=argparse.Namespace(hta_python=None))
    options.folder.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    bench = Bench(options)
    checks = measure(bench, "A training run", bench.trace("events", options.events), 0)
    checks += measure(bench, "Stacks and faults", faulty_trace(bench.folder, options.events), 3)
    return 0 if print_verdicts(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
