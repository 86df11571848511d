"""Runs every program under gpuperf and under nsys.

Frameworks start slowly, so all runs start together. Each then has the GPU alone for its timed work
(see programs/turn.py), and all end together.
"""

import contextlib
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common import BUILD, NSYS_PROFILE, NVCC, find_nsys

SOURCES = Path(__file__).resolve().parent / "programs"
START_LIMIT_S = 90
TURN_LIMIT_S = 15
END_LIMIT_S = 40


@dataclass
class Program:
    file: str
    kernel: str  # Part of the name of the kernel that it runs 500 times.
    processes: int = 1
    is_compared: bool = True


PROGRAMS = {
    "cuda": Program("with_cuda.cu", "demo::scale<float>"),
    "torch": Program("with_torch.py", "neg_kernel"),
    "triton": Program("with_triton.py", "increment"),
    "jax": Program("with_jax.py", "add"),
    "cupy": Program("with_cupy.py", "increment"),
    "multiprocessing": Program("with_workers.py", "neg_kernel", processes=2),
    "torchrun": Program("with_workers.py", "neg_kernel", processes=2),
    "profiler": Program("with_profiler.py", "neg_kernel", is_compared=False),
}


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def command_of(name: str, folder: Path) -> list[str]:
    if name == "cuda":
        return [str(folder / "with_cuda")]
    command = [sys.executable]
    if name == "torchrun":
        command += ["-m", "torch.distributed.run", "--nproc-per-node=2"]
        command += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    return [*command, str(SOURCES / PROGRAMS[name].file)]


class Run:
    """One program under one tool."""

    def __init__(self, name: str, tool: str, folder: Path) -> None:
        self.program = PROGRAMS[name]
        self.log = folder / f"{name}-{tool}.log"
        self.turns = folder / f"{name}-{tool}.turns"
        if tool == "gpuperf":
            self.trace = folder / f"{name}.data"
            prefix = [str(BUILD / "gpuperf"), "record", "-o", str(self.trace), "--"]
        else:
            self.trace = folder / f"{name}.sqlite"
            prefix = [find_nsys(), *NSYS_PROFILE.split(), "--export=sqlite"]
            prefix += ["-o", str(folder / name)]
        self.trace.unlink(missing_ok=True)
        shutil.rmtree(self.turns, ignore_errors=True)
        self.turns.mkdir()
        settings = [f"TURN_FOLDER={self.turns}", "XLA_PYTHON_CLIENT_PREALLOCATE=false"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["env", *settings, *prefix, *command_of(name, folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_until(self, condition: Callable[[], bool], deadline: float) -> None:
        """Also returns if the run ends, and ends it at the deadline."""
        while self.process.poll() is None and not condition():
            if time.monotonic() > deadline:
                os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()
            time.sleep(0.01)

    def is_ready(self) -> bool:
        return len(list(self.turns.glob("*.ready"))) == self.program.processes

    def take_turns(self) -> None:
        for ready in self.turns.glob("*.ready"):
            ready.with_suffix(".go").touch()
            self.wait_until(ready.with_suffix(".done").exists, time.monotonic() + TURN_LIMIT_S)

    def finished_trace(self) -> Path:
        status, words = self.process.returncode, self.log.read_text(errors="replace")[-1500:]
        if status != 0 or not self.trace.exists():
            raise AssertionError(f"{self.log.stem} ended with status {status}:\n{words}")
        return self.trace


def run_all(names: list[str], folder: Path) -> dict[tuple[str, str], Run]:
    """Returns the finished runs, by program and tool."""
    runs = {}
    for name in sorted(names, key=lambda name: name == "cuda"):
        if name == "cuda":
            source = SOURCES / PROGRAMS[name].file
            build = [NVCC, "-O2", "-arch=native", str(source), "-ldl", "-o"]
            subprocess.run(["env", *build, *command_of(name, folder)], check=False)
        for tool in ("gpuperf", "nsys") if PROGRAMS[name].is_compared else ("gpuperf",):
            runs[name, tool] = Run(name, tool, folder)
    deadline = time.monotonic() + START_LIMIT_S
    for run in runs.values():
        run.wait_until(run.is_ready, deadline)
    for run in runs.values():
        run.take_turns()
    for run in runs.values():
        (run.turns / "leave").touch()
    deadline = time.monotonic() + END_LIMIT_S
    for run in runs.values():
        run.wait_until(lambda: False, deadline)
    return runs


def nsys_kernels(export: Path) -> tuple[int, int]:
    """The count and total nanoseconds of the kernels in an nsys SQLite export."""
    with contextlib.closing(sqlite3.connect(export)) as database:
        query = "SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL"
        count, total_ns = database.execute(query).fetchone()
    return count, total_ns
