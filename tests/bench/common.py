"""What the benchmarks and the GPU tests share: finding tools, asking gpuperf, printing tables."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUPERF_BUILD", ROOT / "build")).resolve()
CUDA_HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
NVCC = shutil.which("nvcc") or str(CUDA_HOME / "bin" / "nvcc")
# CUDA alone, graphs node by node: the nearest that nsys comes to what `record` does.
NSYS_PROFILE = "profile -t cuda -s none --cpuctxsw none --cuda-graph-trace=node -f true"
# What was measured, its target, the figure, and whether the target was met.
Check = tuple[str, str, str, bool]


def find_nsys() -> str:
    """$NSYS, or the one on PATH, or the one inside Nsight Compute."""
    bundled = Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys")
    return os.environ.get("NSYS") or shutil.which("nsys") or str(max(bundled, default="nsys"))


def ask(gpuperf: Path, *arguments: str | Path) -> Any:
    """The JSON that a reading command prints."""
    command = [gpuperf, *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def show(value: float | None, style: str = ",.0f") -> str:
    return "-" if value is None else format(value, style)


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table, aligned so that it reads as well in a terminal. The first row heads it."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    lines.insert(1, "|" + "|".join("-" * (width + 2) for width in widths) + "|")
    return "\n".join(lines) + "\n"


def print_verdicts(checks: Sequence[Check]) -> bool:
    """Returns whether every target was met."""
    rows = [(*words, "met" if is_met else "MISSED") for *words, is_met in checks]
    print(format_table([("What", "Target", "Figure", "Verdict"), *rows]), flush=True)
    return all(is_met for *_, is_met in checks)
