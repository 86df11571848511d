"""Drives the scenario `server` under a ring or rotating files."""

from pathlib import Path

from harness import gpuperf
from recording import Running, Trace, wait_for

MODEL_KERNELS = 4
WEIGHT_BYTES = 3 << 20


class Server(Running):
    def __init__(self, folder, *options, **more):
        super().__init__(folder, "server", options=options, **more)

    def send(self, order):
        self.recorder.stdin.write(order + "\n")
        self.recorder.stdin.flush()

    def order(self, order):
        """Waits until it is done, and returns how many decodes there have been."""
        self.send(order)
        return int(self.recorder.stdout.readline())

    def dump(self):
        return Trace(Path(gpuperf("ctl", self.recorder.pid, "dump").stdout.strip()))

    def await_dump(self, cause):
        wait_for(lambda: dumps(self.path, cause))
        return dumps(self.path, cause)[0]


def dumps(output, cause="*[a-z]"):
    """The finished dumps beside a recording's output, oldest first."""
    paths = output.parent.glob(f"{output.name}.*-{cause}")
    finished = [path for path in paths if "." not in path.name.split("-")[-1]]
    return [Trace(path) for path in sorted(finished, key=lambda p: int(p.name.split("-")[-2]))]


def part(trace):
    (only,) = trace.info["parts"]
    return only


def decodes(trace):
    """The numbers of the decodes, in order."""
    return [int(row["payload"]) for row in trace.rows("range", name="decode")]


def assert_sound(trace):
    """Nothing is lost, and no decode is missing or there twice."""
    assert (trace.info["complete"], trace.info["lost"]) == (True, 0), trace.info["notices"]
    assert trace.info["uncorrelated"] == 0
    numbers = decodes(trace)
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
