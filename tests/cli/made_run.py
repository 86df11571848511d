"""Writes a made-up run as a torch.profiler trace. Times are in microseconds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

US = 1000


class Run:
    """A program that waits for each kernel, which starts 5 us after its call does."""

    def __init__(self, **header: Any) -> None:
        self.header = header
        self.events: list[dict[str, Any]] = []
        self.now = 1000.0

    def add(self, category: str, name: str, start: float, **arguments: int) -> None:
        pid, tid = (0, 7) if category == "kernel" else (42, 42)
        times = {"ts": round(start, 3), "dur": round(self.now - start, 3)}
        place = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
        self.events.append({**place, **times, "args": arguments})

    def call(self, name: str, duration: float) -> int:
        correlation = len(self.events) + 1
        self.now += duration
        self.add("cuda_runtime", name, self.now - duration, correlation=correlation)
        return correlation

    def launch(self, name: str, duration: float) -> None:
        correlation = self.call("cudaLaunchKernel", 5)
        self.now += duration
        self.add("kernel", name, self.now - duration, correlation=correlation, device=0, stream=7)

    @contextmanager
    def within(self, name: str, category: str = "user_annotation") -> Iterator[None]:
        start = self.now
        yield
        self.add(category, name, start)

    def save(self, path: Path) -> Path:
        path.write_text(json.dumps({"schemaVersion": 1, **self.header, "traceEvents": self.events}))
        return path
