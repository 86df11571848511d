"""Reads the stacks of a recorded trace, through its SQLite export."""

import contextlib
import sqlite3
from collections import Counter
from pathlib import Path
from typing import Any

from harness import gpuperf

Row = dict[str, Any]


def place(frame: Row) -> str | None:
    """As in "train.py:12", or the function's name if it has no source."""
    return f"{Path(frame['file']).name}:{frame['line']}" if frame["file"] else frame["function"]


def line_of(path: Path, marker: str) -> str:
    """The place of the one line that ends with the marker."""
    lines = path.read_text().splitlines()
    (number,) = [i + 1 for i, line in enumerate(lines) if line.endswith(marker)]
    return f"{path.name}:{number}"


class Stacks:
    def __init__(self, trace: Path) -> None:
        self.database = trace.with_suffix(".sqlite")
        self.database.unlink(missing_ok=True)
        gpuperf("export", "--sqlite", self.database, trace)
        self.frames = {row["id"]: row for row in self.table("frame")}
        self.stacks = {row["id"]: row for row in self.table("stack")}

    def table(self, name: str) -> list[Row]:
        with contextlib.closing(sqlite3.connect(self.database)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(f'SELECT * FROM "{name}"')]

    def calls(self, name: str) -> list[Row]:
        return [call for call in self.table("api") if call["name"] == name]

    def frames_of(self, call: Row) -> list[Row]:
        """Innermost first."""
        frames, stack = [], call["stack"]
        while stack is not None:
            frames.append(self.frames[self.stacks[stack]["frame"]])
            stack = self.stacks[stack]["parent"]
        return frames

    def user_places(self, call: Row) -> list[str | None]:
        return [place(frame) for frame in self.frames_of(call) if frame["is_user"]]

    def sites(self, name: str) -> Counter[str | None]:
        """How many of those calls each of the user's lines made."""
        return Counter(next(iter(self.user_places(call)), None) for call in self.calls(name))
