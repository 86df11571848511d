"""On a GPU: hundreds of windows under real programs, and sampling against known counts."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from common import NVCC, format_table, show
from harness import GPUPERF, gpuperf, gpuperf_json

SOURCES = Path(__file__).resolve().parent / "programs"
RESULTS = Path(os.environ.get("GPUPERF_RESULTS", "."))
CYCLES = int(os.environ.get("GPUPERF_CYCLES", "500"))
US = 1000

# A program's words, and whether it lets CUPTI detach.
STRESSES = {
    "one-thread": (["cycles", "launch"], True),
    "threads": (["cycles", "launch", "launch", "launch", "churn"], False),
    "graphs": (["cycles", "launch", "replay", "capture"], False),
    "torch": (["cycles_torch.py"], True),
    "torch-graphs": (["cycles_torch.py", "graphs"], False),
}


@pytest.fixture(scope="module")
def cycles(tmp_path_factory):
    program = Path(os.environ.get("GPUPERF_CYCLES_PROGRAM", tmp_path_factory.mktemp("bin") / "c"))
    if not program.exists():
        subprocess.run([NVCC, "-arch=native", SOURCES / "cycles.cu", "-o", program], check=True)
    return program


class Run:
    def __init__(self, name, words, cycles, options):
        self.trace = RESULTS / f"{name}.data"
        self.log = RESULTS / f"{name}.log"
        self.stop_file = RESULTS / f"{name}.stop"
        self.detachments = 0
        program = [cycles] if words[0] == "cycles" else [sys.executable, SOURCES / words[0]]
        with self.log.open("w") as log:
            command = [*options, "-o", self.trace, "--", *program, self.stop_file, *words[1:]]
            self.recorder = subprocess.Popen([GPUPERF, "record", *command], stdout=log, stderr=log)
        while "ready" not in self.log.read_text() and self.recorder.poll() is None:
            time.sleep(0.05)

    def ctl(self, *words):
        return gpuperf("ctl", self.recorder.pid, *words, "--timeout", "10s")

    def state(self):
        return gpuperf_json("ctl", self.recorder.pid, "status")["processes"][0]["state"]

    def cycle(self):
        self.ctl("start")
        time.sleep(0.005)
        self.ctl("stop")
        deadline = time.monotonic() + 10
        while (state := self.state()) == "detaching":
            assert time.monotonic() < deadline
        self.detachments += state == "dormant"

    def finish(self):
        self.stop_file.touch()
        try:
            assert self.recorder.wait(20) == 0, self.log.read_text()
        finally:
            self.recorder.terminate()
        return gpuperf_json("info", self.trace)


def stress(name, cycles):
    run = Run(name, STRESSES[name][0], cycles, ["--paused"])
    done = 0
    try:
        for done in range(1, CYCLES + 1):  # noqa: B007
            run.cycle()
    finally:
        print(f"{name}: reached cycle {done}")  # pytest shows it after a failure.
        info = run.finish()
    return run, info


@pytest.fixture(scope="module")
def stresses(cycles, request):
    chosen = [item.callspec.params["name"] for item in request.session.items if is_stress(item)]
    with ThreadPoolExecutor(len(chosen)) as pool:
        yield {name: pool.submit(stress, name, cycles) for name in chosen}


def is_stress(item):
    return "stresses" in item.fixturenames


@pytest.fixture(scope="module")
def figures():
    rows = [["Program", "Detachments", "Kernels", "Uncorrelated", "Worst skew, ns"]]
    yield rows
    (RESULTS / "figures.md").write_text(format_table(rows))


@pytest.mark.parametrize("name", STRESSES)
def test_many_windows_cause_no_crash_hang_or_wrong_time(stresses, figures, name):
    run, info = stresses[name].result()
    work = sum(info["counts"][kind] for kind in ("kernel", "memcpy", "memset"))
    found = [run.detachments, info["counts"]["kernel"], info["uncorrelated"], info["worst_skew_ns"]]
    figures.append([name, *map(show, found)])
    assert len(info["windows"]) == CYCLES
    assert run.detachments == (CYCLES if STRESSES[name][1] else 0)
    assert (info["complete"], info["untimed"]) == (True, 0)
    assert work > CYCLES
    assert info["uncorrelated"] <= CYCLES // 10
    # An id that stuck or was used twice would join work to a call far from it.
    assert (info["worst_skew_ns"] or 0) < 100 * US
    for row in gpuperf_json("report", "--sort", "kernel", "--fields", "+delay", run.trace)["rows"]:
        assert 0 < row["min_ns"] <= row["max_ns"] < 100_000 * US
        assert (row["delay_ns"] or 0) < 200_000 * US


def test_the_bounds_of_a_sampled_count_hold_the_true_one(cycles):
    options = ["--sample", "10%", "--duration", "20ms", "--warmup", "50ms"]
    run = Run("sampled", ["cycles", "launch"], cycles, options)
    time.sleep(5)
    run.finish()
    true_count = int(re.search(r"launch: (\d+) of", run.log.read_text())[1])
    (row,) = gpuperf_json("report", "--sort", "kernel", run.trace)["rows"]
    assert row["estimated_calls_low"] <= true_count <= row["estimated_calls_high"]
