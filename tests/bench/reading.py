#!/usr/bin/env python3
"""With no GPU: the speed and memory of reading, exporting and importing, beside the peers."""

import argparse
import csv
import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import BUILD, ROOT, Check, ask, find_nsys, print_verdicts
from nsys_export import write_nsys_export

GPUPERF = BUILD / "gpuperf"
GENERATE = BUILD / "tests" / "bench" / "generate"
PUBLIC_TRACE = ROOT.parent / "shared" / "traces" / "hta-v100-nccl-large.json.gz"
MOST_MIB = 256
MOST_SLOWDOWN = 1.2  # Of the time for one event, for growth to count as linear.
# Python's start and HTA's own import are left out of its time.
HTA_LOAD = """
import sys, time
from hta.trace_analysis import TraceAnalysis
start = time.perf_counter()
TraceAnalysis(trace_dir=sys.argv[1])
print(time.perf_counter() - start)
"""
Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mib:.0f} MiB"


@dataclass
class Trace:
    path: Path
    truth: Any  # What the generator says that it holds.

    def rate(self, cost: Cost) -> float:
        """In millions of events a second."""
        return float(self.truth["events"] / cost.seconds / 1e6)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.folder: Path = options.folder
        self.hta_python: str = options.hta_python
        self.large_events: float = options.events

    def trace(self, unit: str, count: float) -> Trace:
        """Kept in the folder until the generator is built again."""
        path = self.folder / f"{count:.0f}-{unit}.data"
        truth = path.with_suffix(".truth")
        if not truth.exists() or truth.stat().st_mtime < GENERATE.stat().st_mtime:
            truth.write_bytes(subprocess.check_output([GENERATE, path, unit, str(count)]))
        return Trace(path, json.loads(truth.read_text()))

    def run_once(self, command: Command, stdin: int | None = None) -> Cost:
        # A child's peak memory starts from its parent's, so a small parent, GNU time, reads it.
        peak = self.folder / "peak"
        with (self.folder / "stdout").open("w") as stdout:
            start = time.perf_counter()
            subprocess.run(
                ["time", "-f", "%M", "-o", peak, *command],
                stdin=stdin,
                stdout=subprocess.DEVNULL if "--chrome" in command else stdout,
                stderr=subprocess.PIPE,
                check=True,
            )
            return Cost(time.perf_counter() - start, int(peak.read_text()) / 1024)

    def run(self, *arguments: str | Path) -> Cost:
        """The median time and highest peak of 11 runs of gpuperf, or of as many as start in 3 s."""
        costs: list[Cost] = []
        while len(costs) < 11 and sum(cost.seconds for cost in costs) < 3:
            costs.append(self.run_once([GPUPERF, *arguments]))
        return Cost(statistics.median(c.seconds for c in costs), max(c.mib for c in costs))

    def import_streamed(self, trace: Trace) -> Cost:
        """The JSON of a large trace would fill tens of gigabytes, so it goes through a pipe."""
        imported = self.folder / "imported.data"
        export: Command = [GPUPERF, "export", "--chrome", "-", trace.path]
        with subprocess.Popen(export, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as source:
            assert source.stdout
            cost = self.run_once([GPUPERF, "import", "-", "-o", imported], source.stdout.fileno())
        counts = ask(GPUPERF, "info", imported)["counts"]
        imported.unlink()
        if counts != trace.truth["counts"]:
            raise ValueError(f"the import holds {counts}, not {trace.truth['counts']}")
        return cost


def beside_nsys(bench: Bench) -> Iterator[Check]:
    trace = bench.trace("kernels", 3.5e6)
    export = trace.path.with_suffix(".sqlite")
    if not export.exists() or export.stat().st_mtime < trace.path.stat().st_mtime:
        write_nsys_export(GPUPERF, trace.path, export)
    ours = bench.run("report", "--sort", "kernel", trace.path)
    stats = ["stats", "-q", "-r", "cuda_gpu_kern_sum", "-f", "csv"]
    theirs = bench.run_once([find_nsys(), *stats, export])
    table = csv.DictReader((bench.folder / "stdout").read_text().strip().splitlines())
    expected = {row["Name"]: (int(row["Instances"]), int(row["Total Time (ns)"])) for row in table}
    rows = ask(GPUPERF, "report", "--sort", "kernel", trace.path)["rows"]
    found = {row["kernel"]: (row["calls"], row["total_ns"]) for row in rows}
    count, total_ns = map(sum, zip(*found.values(), strict=True))
    truth = trace.truth["counts"]["kernel"], trace.truth["total_ns"]["kernel"]
    figure = f"{count:,} kernels of {len(found)} names"
    is_equal = found == expected and (count, total_ns) == truth
    yield "Counts and totals by name", "equal to nsys's", figure, is_equal
    lead = theirs.seconds / ours.seconds
    figure = f"{lead:.0f}x: {ours}; nsys {theirs}"
    yield "report --sort kernel, 3.5 M kernels", "200x nsys stats", figure, lead >= 200


def beside_hta(bench: Bench) -> Iterator[Check]:
    generated = bench.folder / "generated" / "trace.json"
    generated.parent.mkdir(exist_ok=True)
    bench.run_once([GPUPERF, "export", "--chrome", generated, bench.trace("events", 3e5).path])
    files = [generated]
    if PUBLIC_TRACE.exists():
        public = bench.folder / PUBLIC_TRACE.name.removesuffix(".json.gz") / "trace.json"
        public.parent.mkdir(exist_ok=True)
        with gzip.open(PUBLIC_TRACE) as source, public.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        packed = public.parent.with_suffix(".gz") / "trace.json.gz"
        packed.parent.mkdir(exist_ok=True)
        files += [public, shutil.copyfile(PUBLIC_TRACE, packed)]
    for file in files:
        ours = bench.run("import", file, "-o", bench.folder / "imported.data")
        theirs = bench.run_once([bench.hta_python, "-c", HTA_LOAD, file.parent])
        theirs.seconds = float((bench.folder / "stdout").read_text().split()[-1])
        lead = theirs.seconds / ours.seconds
        what = f"import, {file.parent.name} ({file.stat().st_size / 1e6:.0f} MB)"
        yield what, "10x HTA's load", f"{lead:.1f}x: {ours}; HTA {theirs}", lead >= 10


def judge_growth(
    what: str, traces: list[Trace], costs: list[Cost], least_rate: float | None = None
) -> Iterator[Check]:
    small_rate, rate = map(Trace.rate, traces, costs)
    small, large = (f"{trace.truth['events'] / 1e6:.3g} M" for trace in traces)
    if least_rate:
        yield what, f"{least_rate} M events/s", f"{rate:.1f} M events/s", rate >= least_rate
    yield f"{what}, {large} events", f"under {MOST_MIB} MiB", str(costs[1]), costs[1].mib < MOST_MIB
    slowdown = small_rate / rate
    figure = f"{slowdown:.2f}x the time per event"
    yield (
        f"{what}, {small} to {large}",
        f"at most {MOST_SLOWDOWN}x",
        figure,
        slowdown <= MOST_SLOWDOWN,
    )


def growing_traces(bench: Bench) -> list[Trace]:
    return [bench.trace("events", bench.large_events / part) for part in (10, 1)]


def reports(bench: Bench) -> Iterator[Check]:
    traces = growing_traces(bench)
    for keys, least_rate in (("kernel", None), ("api,kernel", 15), ("range,kernel", 15)):
        costs = [bench.run("report", "--sort", keys, trace.path) for trace in traces]
        rows = ask(GPUPERF, "report", "--sort", keys, traces[1].path)["rows"]
        if sum(row["total_ns"] for row in rows) != traces[1].truth["total_ns"]["kernel"]:
            raise ValueError(f"--sort {keys} does not add up to the generator's total")
        yield from judge_growth(f"report --sort {keys}", traces, costs, least_rate)
    yield from judge_growth("report", traces, [bench.run("report", each.path) for each in traces])


def windows(bench: Bench) -> Iterator[Check]:
    trace = bench.trace("events", bench.large_events)
    middle_s = trace.truth["span_ns"] // 2_000_000_000
    for options in ([], ["--sort", "kernel"], ["--sort", "api,kernel"]):
        cost = bench.run("report", *options, "--time", f"{middle_s}s,{middle_s + 1}s", trace.path)
        what = " ".join(["report", *options]) + ", a 1 s window"
        yield what, "under 50 ms", f"{cost.seconds * 1000:.0f} ms", cost.seconds < 0.05


def chrome_export(bench: Bench) -> Iterator[Check]:
    traces = growing_traces(bench)
    costs = [bench.run("export", "--chrome", "-", trace.path) for trace in traces]
    yield from judge_growth("export --chrome", traces, costs, 2)


def streamed_import(bench: Bench) -> Iterator[Check]:
    traces = growing_traces(bench)
    yield from judge_growth("import from a pipe", traces, list(map(bench.import_streamed, traces)))


PARTS = {
    "nsys": beside_nsys,
    "hta": beside_hta,
    "report": reports,
    "window": windows,
    "export": chrome_export,
    "import": streamed_import,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--folder", type=Path, default=BUILD / "bench", help="keeps the inputs")
    parser.add_argument("--events", type=float, default=1e8, help="of the largest trace")
    parser.add_argument("--hta-python", default=sys.executable, help="a Python that has HTA")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part: {', '.join(unknown)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    checks: list[Check] = []
    for part in options.parts or PARTS:
        try:
            for check in PARTS[part](Bench(options)):
                print(f"{check[0]}: {check[2]}", file=sys.stderr)
                checks.append(check)
        except (subprocess.CalledProcessError, OSError, ValueError) as failure:
            said = getattr(failure, "stderr", None) or b""
            print(f"{part}: {failure}\n{said.decode(errors='replace')[-1000:]}", file=sys.stderr)
            checks.append((part, "runs", "failed", False))
    return 0 if print_verdicts(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
