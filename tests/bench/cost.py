#!/usr/bin/env python3
"""On a GPU: what recording costs the target, beside CUPTI's floor and the peers."""

import argparse
import json
import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common import (
    BUILD,
    CUDA_HOME,
    NSYS_PROFILE,
    NVCC,
    Check,
    ask,
    find_nsys,
    format_table,
    print_verdicts,
    show,
)
from turns import Ratio, Variant, compare, take_turns

SOURCES = Path(__file__).resolve().parent / "cost"
PREFIXES = {
    "bare": "",
    "bare-again": "",
    "floor": "CUDA_INJECTION64_PATH={floor}",
    "gpuperf": "{gpuperf} record -o {trace} --",
    "dormant": "{gpuperf} record --paused -o {trace} --",
    "stopped": "{gpuperf} record --paused -o {trace} --",
    "sampled": "{gpuperf} record --sample 2% -o {trace} --",
    "nsys": f"{{nsys}} {NSYS_PROFILE} -o {{report}}",
    "torch.profiler": "TORCH_PROFILER=1",
}
WORKLOADS = {"storm": "{storm}", "train": "{python} {train}"}


@dataclass
class Contents:
    """What a variant's tracer kept, as far as it says."""

    kernels: int | None = None
    lost: int | None = None
    bytes_per_event: float | None = None
    buffers_mib: float | None = None
    is_complete: bool = False


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "variants",
        nargs="*",
        default=list(PREFIXES),
        help=f"any of {', '.join(PREFIXES)} (default: all), or NAME=PREFIX, where PREFIX may use "
        "{gpuperf} and {trace}",
    )
    parser.add_argument("--gpuperf", type=Path, default=BUILD / "gpuperf")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="end each workload's rounds after this long"
    )
    parser.add_argument(
        "--workload", action="append", help="storm, train (default: both) or NAME=COMMAND"
    )
    parser.add_argument("--cpus", default="4-7", help="the cores to share, as FIRST-LAST")
    parser.add_argument(
        "--exit-limit", type=float, default=60, help="seconds that a peer may take to finish"
    )
    parser.add_argument("--folder", type=Path, help="where logs, traces and figures stay")
    options = parser.parse_intermixed_args()
    options.workload = options.workload or list(WORKLOADS)
    for specs, known in ((options.variants, PREFIXES), (options.workload, WORKLOADS)):
        for spec in specs:
            if "=" not in spec and spec not in known:
                parser.error(f"{spec} is not one of {', '.join(known)}")
    options.folder = (options.folder or Path(tempfile.mkdtemp(prefix="cost."))).resolve()
    return options


def build_programs(folder: Path) -> None:
    """A program that does not build fails its own variants later, and no others."""
    libraries = CUDA_HOME / "lib64"
    floor = ["cc", "-O2", "-shared", "-fPIC", f"-I{CUDA_HOME}/include", f"-L{libraries}"]
    floor += [f"-Wl,-rpath,{libraries}", str(SOURCES / "floor.c"), "-lcupti"]
    storm = [NVCC, "-O2", "-arch=native", str(SOURCES / "storm.cu")]
    builds = [
        subprocess.Popen(["env", *command, "-o", folder / name])
        for name, command in (("floor.so", floor), ("storm", storm))
        if not (folder / name).exists()
    ]
    for build in builds:
        build.wait()


def split_spec(spec: str, known: dict[str, str]) -> tuple[str, str]:
    name, equals, words = spec.partition("=")
    return name, words if equals else known[name]


def start_variant(spec: str, workload: str, folder: Path, options: argparse.Namespace) -> Variant:
    name, prefix = split_spec(spec, PREFIXES)
    trace = folder / f"{name}.data"
    trace.unlink(missing_ok=True)
    places = {
        "gpuperf": options.gpuperf.resolve(),
        "trace": trace,
        "nsys": find_nsys(),
        "report": folder / name,
        "floor": options.folder / "floor.so",
        "storm": options.folder / "storm",
        "python": sys.executable,
        "train": SOURCES / "train.py",
    }
    command = [word.format(**places) for word in shlex.split(f"{prefix} {workload}")]
    return Variant(name, command, folder)


def read_contents(variant: Variant, gpuperf: Path) -> Contents:
    trace = variant.log.with_suffix(".data")
    if not trace.exists():
        counted = re.search(r"floor: (\d+) kernels", variant.log.read_text(errors="replace"))
        return Contents(int(counted[1]) if counted else None)
    try:
        info = ask(gpuperf, "info", trace)
    except subprocess.CalledProcessError:
        return Contents()
    events = sum(info["counts"].values())
    size = trace.stat().st_size / events if events else None
    facts = {fact["name"]: fact["value"] for fact in info["properties"]}
    buffers = int(facts["peak_buffer_bytes"]) / 2**20 if "peak_buffer_bytes" in facts else None
    return Contents(info["counts"]["kernel"], info["lost"], size, buffers, info["complete"])


def show_ratio(ratio: Ratio | None) -> str:
    if not ratio:
        return "-"
    return f"{ratio.median:.3f} ({ratio.low:.3f}-{ratio.high:.3f}), mean {ratio.of_means:.3f}"


def print_ratios(variants: dict[str, Variant], base: Variant) -> None:
    figures = list(base.rounds[0])
    rows = [[f"Ratio to {base.name} (95% interval)", *figures]]
    for name, variant in variants.items():
        if variant is base:
            typical = [statistics.median(turn[key] for turn in base.rounds) for key in figures]
            rows.append([f"{name}, its own median", *map(show, typical)])
        elif base.name == "bare" or not name.startswith("bare"):
            rows.append([name, *(show_ratio(compare(variant, base, key)) for key in figures)])
    print(format_table(rows), flush=True)


def memory_beyond(variant: Variant, base: Variant | None) -> float | None:
    return variant.peak_mib - base.peak_mib if base and base.peak_mib and variant.peak_mib else None


def print_endings(variants: dict[str, Variant], contents: dict[str, Contents]) -> None:
    rows = [["Variant", "Peak MiB", "Over bare", "Over floor", "Exit s", "Return s"]]
    rows[0] += ["Buffers MiB", "Kernels", "Lost", "Bytes/event"]
    for name, variant in variants.items():
        beyond = [memory_beyond(variant, variants.get(base)) for base in ("bare", "floor")]
        row = [name, *map(show, [variant.peak_mib, *beyond])]
        row += [show(variant.exit_s, ".3f"), show(variant.return_s, ".3f")]
        kept = contents[name]
        row += map(show, [kept.buffers_mib, kept.kernels, kept.lost])
        rows.append([*row, show(kept.bytes_per_event, ".2f")])
    print(format_table(rows))
    for name, variant in variants.items():
        if variant.failure:
            print(f"{name} {variant.failure}. The end of {variant.log}:")
            print(variant.log.read_text(errors="replace")[-600:])


def judge(
    workload: str, variants: dict[str, Variant], contents: dict[str, Contents]
) -> list[Check]:
    if not {"gpuperf", "floor"} <= variants.keys():
        return []
    ours, floor = variants["gpuperf"], variants["floor"]
    kept, expected = contents["gpuperf"], contents["floor"].kernels
    is_whole = kept.is_complete and bool(expected) and kept.kernels == expected
    checks = [(f"{workload}: kernels, no loss", show(expected), show(kept.kernels), is_whole)]

    def add(what: str, figure: float | None, limit: float) -> None:
        is_met = figure is not None and figure <= limit
        checks.append((f"{workload}: {what}", f"at most {limit:g}", show(figure, ".3f"), is_met))

    for figure in floor.rounds[0] if floor.rounds else []:
        ratio = compare(ours, floor, figure)
        add(f"{figure} over the floor's", ratio.median if ratio else None, 1.03)
    add("seconds until record returns", ours.return_s, 0.2)
    add("MiB of buffers, by the collector's count", kept.buffers_mib, 64)
    add("MiB over the floor's peak", memory_beyond(ours, floor), 64)
    if workload == "train":
        add("bytes per event", kept.bytes_per_event, 4)
    return checks


def open_one_window(variant: Variant | None, gpuperf: Path, round_number: int) -> None:
    """The first round, which is not counted, is the window that `stopped` has stopped after."""
    if variant and round_number < 2:
        action = "stop" if round_number else "start"
        if subprocess.run([gpuperf, "ctl", str(variant.pid), action], check=False).returncode:
            variant.stop(f"did not {action}")


def judge_windows(variants: dict[str, Variant], contents: dict[str, Contents]) -> list[Check]:
    """By the mean over the whole run, which includes the pauses to attach and detach."""
    checks = []
    for name in ("dormant", "stopped", "sampled"):
        if {name, "bare"} <= variants.keys():
            ratio = compare(variants[name], variants["bare"], "step_us")
            # A second bare copy would lie within two standard errors of 1.
            limit = 1.05 if name == "sampled" else 1 + 2 * (ratio.error_of_means if ratio else 0)
            has_traced = name != "stopped" or bool(contents[name].kernels)
            is_met = ratio is not None and ratio.of_means <= limit and has_traced
            figure = show(ratio.of_means if ratio else None, ".3f")
            checks.append(
                (f"train: {name}, mean over bare", f"at most {limit:.3f}", figure, is_met)
            )
    return checks


def run_workload(spec: str, options: argparse.Namespace) -> list[Check]:
    name, command = split_spec(spec, WORKLOADS)
    folder = options.folder / f"{name}-runs"
    folder.mkdir(exist_ok=True)
    specs = [each for each in options.variants if name == "train" or each != "torch.profiler"]
    started = [start_variant(each, command, folder, options) for each in specs]
    variants = {variant.name: variant for variant in started}
    try:
        take_turns(
            started,
            options.rounds,
            partial(open_one_window, variants.get("stopped"), options.gpuperf.resolve()),
            options.seconds,
        )
        print(f"## {name}, {max(len(each.rounds) for each in started)} rounds\n", flush=True)
        for base in (variants.get("bare"), variants.get("floor")):
            if base and base.rounds:
                print_ratios(variants, base)
        # The recorders end one by one on a quiet machine; the others, which are slow, together.
        recorders = [each for each in started if each.log.with_suffix(".data").exists()]
        for variant in recorders:
            variant.finish(20)
        with ThreadPoolExecutor(len(started)) as pool:
            others = [each for each in started if each not in recorders]
            list(pool.map(lambda variant: variant.finish(options.exit_limit), others))
    except BaseException:
        for variant in started:
            variant.stop("was interrupted")
        raise
    (folder / "rounds.json").write_text(json.dumps({each.name: each.rounds for each in started}))
    contents = {each.name: read_contents(each, options.gpuperf.resolve()) for each in started}
    print_endings(variants, contents)
    windows = judge_windows(variants, contents) if name == "train" else []
    return judge(name, variants, contents) + windows


def main() -> int:
    options = parse_arguments()
    options.folder.mkdir(parents=True, exist_ok=True)
    build_programs(options.folder)
    first, _, last = options.cpus.partition("-")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, allowed & set(range(int(first), int(last or first) + 1)) or allowed)
    print(f"Cores {sorted(os.sched_getaffinity(0))}; logs and traces in {options.folder}\n")
    checks = [check for spec in options.workload for check in run_workload(spec, options)]
    return 0 if print_verdicts(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
