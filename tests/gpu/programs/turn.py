"""Lets programs start together and still have the GPU alone while their kernels are timed."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

# Passes over this many floats are bound by memory, and so take the same time in every run.
FLOATS = 1 << 27
PASSES = 500


def wait_for(path: Path) -> None:
    deadline = time.monotonic() + 300
    while not path.exists():
        if time.monotonic() > deadline:
            sys.exit(f"{path} never came")
        time.sleep(0.01)


@contextlib.contextmanager
def turn() -> Iterator[None]:
    """Signals through files in the folder that TURN_FOLDER names. Without it, does nothing."""
    if "TURN_FOLDER" not in os.environ:
        yield
        return
    folder = Path(os.environ["TURN_FOLDER"])
    (folder / f"{os.getpid()}.ready").touch()
    wait_for(folder / f"{os.getpid()}.go")
    try:
        yield
    finally:
        (folder / f"{os.getpid()}.done").touch()
    wait_for(folder / "leave")
