#!/usr/bin/env python3
"""On a GPU: whether explain finds the fault planted in each program of planted/, and its cost.

The true saving is the median difference between a program and its fixed twin, both unrecorded.
Each is then recorded once, with -g. Every process starts at once, and has the GPU alone in turn.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import BUILD, NVCC, ask, format_table, print_verdicts
from turns import Variant

GPUPERF = BUILD / "gpuperf"
SOURCES = Path(__file__).resolve().parent / "planted"
MARK = re.compile(r"(?://|#) planted: (\w+)")
TOLERANCE = 0.25
EXIT_LIMIT_S = 40
HEADINGS = (
    "Program",
    "Fault",
    "Top finding",
    "Line",
    "Run",
    "Measured",
    "Estimate",
    "Error",
    "Twin",
)


@dataclass
class Program:
    source: Path
    cause: str | None  # None for a healthy program, which has no twin.
    sites: list[str]

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def variants(self) -> list[str]:
        return ["faulty", "fixed"] if self.cause else ["fixed"]


def programs_in(folder: Path) -> list[Program]:
    programs = []
    for source in sorted([*folder.glob("*.cu"), *folder.glob("*.py")]):
        lines = enumerate(source.read_text().splitlines(), 1)
        marks = {
            f"{source.name}:{at}": mark[1] for at, line in lines if (mark := MARK.search(line))
        }
        if source.stem != "planted":
            programs.append(Program(source, next(iter(marks.values()), None), list(marks)))
    return programs


def prepare(program: Program, folder: Path) -> list[str]:
    """Copies the program into the folder, compiles it there, and returns its command."""
    copy = shutil.copy(program.source, folder)
    if program.source.suffix == ".py":
        return [sys.executable, str(copy)]
    binary = folder / program.name
    if not binary.exists():
        subprocess.run([NVCC, "-O2", "-g", "-arch=native", "-o", binary, copy], check=True)
    return [str(binary)]


def start(program: Program, command: list[str], folder: Path) -> list[Variant]:
    """The unrecorded copy of the program, and then a recorded one for each variant."""
    cast = [Variant(program.name, [*command, "both" if program.cause else "fixed"], folder)]
    for variant in program.variants:
        name = f"{program.name}-{variant}"
        record = [str(GPUPERF), "record", "-g", "-o", str(folder / f"{name}.gpuperf")]
        record += ["--unified-memory"] if program.cause == "unified_memory" else []
        cast.append(Variant(name, [*record, "--", *command, variant], folder))
    return cast


def finish(variants: Sequence[Variant]) -> None:
    with ThreadPoolExecutor(len(variants)) as pool:
        list(pool.map(lambda variant: variant.finish(EXIT_LIMIT_S), variants))
    for variant in variants:
        if variant.failure:
            print(f"{variant.name} {variant.failure}:\n{variant.log.read_text()[-800:]}")


def measure(programs: list[Program], folder: Path, rounds: int) -> None:
    """Leaves the traces in the folder, and every turn's time in times.json."""
    for shared in SOURCES.glob("planted.*"):
        shutil.copy(shared, folder)
    with ThreadPoolExecutor() as pool:
        commands = list(pool.map(lambda program: prepare(program, folder), programs))
    casts = [start(*pair, folder) for pair in zip(programs, commands, strict=True)]
    everyone = [each for cast in casts for each in cast]
    for each in everyone:
        each.connect()
    for bare, *recorded in casts:
        # The host's speed drifts, so the recorded turns come amid those they are compared with.
        bare.take_turn(is_counted=False)
        for each in [bare] * (rounds // 2) + recorded + [bare] * (rounds - rounds // 2):
            each.take_turn(is_counted=True)
        times = {each.name: each.rounds for each in everyone}
        (folder / "times.json").write_text(json.dumps(times))
    finish(everyone)


@dataclass
class Outcome:
    cells: tuple[str, ...]
    names_line: bool = False
    is_close: bool = False
    is_accused: bool = False


def findings_of(folder: Path, program: Program, variant: str) -> Any:
    return ask(GPUPERF, "explain", folder / f"{program.name}-{variant}.gpuperf")["findings"]


def judge(program: Program, folder: Path) -> Outcome:
    rounds = json.loads((folder / "times.json").read_text()).get(program.name)
    if not rounds:
        return Outcome((program.source.name, "did not run", *["-"] * (len(HEADINGS) - 2)))
    left = [finding["cause"] for finding in findings_of(folder, program, "fixed")]
    twin = ", ".join(dict.fromkeys(left)) or "nothing"
    if not program.cause:
        run = f"{statistics.median(each['fixed_ms'] for each in rounds):.0f} ms"
        cells = (program.source.name, "none", twin, "-", run, "-", "-", "-", "-")
        return Outcome(cells, is_accused=bool(left))
    run_ms = statistics.median(each["faulty_ms"] for each in rounds)
    saved_ms = statistics.median(each["faulty_ms"] - each["fixed_ms"] for each in rounds)
    nothing: dict[str, Any] = {"cause": "nothing", "site": None, "saving_ns": 0}
    top = next(iter(findings_of(folder, program, "faulty")), nothing)
    names_line = top["cause"] == program.cause and Path(top["site"] or "").name in program.sites
    error = top["saving_ns"] / 1e6 / saved_ms - 1
    is_close = top["cause"] == program.cause and abs(error) <= TOLERANCE
    words = (program.source.name, program.cause, top["cause"], "right" if names_line else "MISSED")
    times = (f"{ms:.1f} ms" for ms in (run_ms, saved_ms, top["saving_ns"] / 1e6))
    verdict = f"{error:+.0%}" + ("" if is_close else " MISSED")
    return Outcome((*words, *times, verdict, twin), names_line, is_close, program.cause in left)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=BUILD / "planted", help="keeps the traces")
    parser.add_argument("--rounds", type=int, default=5, help="of the unrecorded runs")
    parser.add_argument("--only", choices=["measure", "judge"], help="judging needs no GPU")
    parser.add_argument("names", nargs="*", help="programs to measure (default: all)")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    ten, further = programs_in(SOURCES), programs_in(SOURCES / "further")
    if options.only != "judge":
        chosen = [each for each in ten + further if not options.names or each.name in options.names]
        measure(chosen, folder, options.rounds)
    if options.only == "measure":
        return 0
    outcomes, others = ([judge(each, folder) for each in group] for group in (ten, further))
    for group in (outcomes, others):
        print(format_table([HEADINGS, *(outcome.cells for outcome in group)]))
    named = sum(outcome.names_line for outcome in outcomes)
    close = sum(outcome.is_close for outcome in outcomes)
    accused = sum(outcome.is_accused for outcome in outcomes + others)
    checks = [
        ("The top finding names the planted line", "9 of 10", str(named), named >= 9),
        (f"Its estimate is within {TOLERANCE:.0%}", "8 of 10", str(close), close >= 8),
        ("Twins and healthy programs accused", "0", str(accused), accused == 0),
    ]
    return 0 if print_verdicts(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
