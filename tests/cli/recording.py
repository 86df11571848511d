"""Records the scenario program: on the fake CUDA, or on a GPU if GPUPERF_REAL_GPU is set."""

import os
import subprocess
import time
from collections import Counter
from functools import cached_property

import pytest
from harness import BUILD, GPUPERF, gpuperf, gpuperf_json

ON_GPU = bool(os.environ.get("GPUPERF_REAL_GPU"))
IS_SANITIZED = bool(os.environ.get("GPUPERF_SANITIZE"))
SCENARIO = BUILD / "tests" / "scenarios" / "scenario"
FAKE = BUILD / "tests" / "fake"
MS = 1_000_000

fake_only = pytest.mark.skipif(ON_GPU, reason="needs a failure that only the fake can stage")


def environment(fake="", cupti=13):
    if ON_GPU:
        return dict(os.environ)
    variables = {"LD_LIBRARY_PATH": f"{FAKE}:{FAKE}/cupti{cupti}", "FAKE_CUDA": fake}
    if cupti != 13:
        variables["GPUPERF_CUPTI"] = f"{FAKE}/cupti{cupti}/libcupti.so.{cupti}"
    return {**os.environ, **variables}


def with_nvml(staged=""):
    """The variables that add the fake NVML to an environment."""
    if ON_GPU:
        return {}
    return {"LD_LIBRARY_PATH": f"{FAKE}:{FAKE}/cupti13:{FAKE}/nvml", "FAKE_NVML": staged}


class Trace:
    """A recorded trace, read back through the binary."""

    def __init__(self, path, run=None):
        self.path = path
        self.run = run

    @cached_property
    def info(self):
        return gpuperf_json("info", self.path)

    @cached_property
    def events(self):
        return gpuperf_json("script", self.path)["events"]

    def rows(self, kind, **wanted):
        wanted = {"kind": kind, **wanted}
        return [row for row in self.events if all(row.get(k) == v for k, v in wanted.items())]

    def names(self, kind, **wanted):
        return Counter(row["name"] for row in self.rows(kind, **wanted))

    def property(self, name):
        (value,) = [row["value"] for row in self.info["properties"] if row["name"] == name]
        return value

    def report(self, keys):
        return gpuperf_json("report", "--sort", keys, self.path)["rows"]

    def text(self, command):
        result = gpuperf(command, self.path, env={**os.environ, "COLUMNS": "200"})
        return result.stdout + result.stderr

    def assert_whole(self, kernels):
        summary = {key: self.info[key] for key in ("complete", "lost", "untimed", "uncorrelated")}
        assert summary == {"complete": True, "lost": 0, "untimed": 0, "uncorrelated": 0}
        assert self.info["counts"]["kernel"] == kernels


def record_command(folder, command, *, options=(), fake="", cupti=13, status=0, **more):
    path = folder / "trace.data"
    arguments = ["record", "-o", path, *options, "--", *command]
    return Trace(path, gpuperf(*arguments, env=environment(fake, cupti), status=status, **more))


def record(folder, *scenario, **more):
    return record_command(folder, [SCENARIO, *scenario], **more)


class Running:
    """A recording in a process group of its own, whose scenario has printed 'ready'."""

    def __init__(self, folder, *scenario, options=(), command=None, variables=None):
        self.path = folder / "trace.data"
        command = command or [SCENARIO, *map(str, scenario)]
        self.recorder = subprocess.Popen(
            [GPUPERF, "record", "-o", self.path, *options, "sh", "-c", 'echo $$; exec "$@"', "-"]
            + command,
            env=environment() | (variables or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self.target = int(self.recorder.stdout.readline())
        assert self.recorder.stdout.readline() == "ready\n"

    def finish(self, status=0):
        """Closes the scenario's input, and waits for both processes."""
        stdout, stderr = self.recorder.communicate(timeout=60)
        assert self.recorder.returncode == status, stderr
        return Trace(self.path, subprocess.CompletedProcess([], status, stdout, stderr))


def launched(trace):
    """How many kernels the scenario `steady` says that it launched."""
    return int(trace.run.stdout.split()[-1])


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
