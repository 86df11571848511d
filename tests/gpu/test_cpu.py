"""--cpu and -e on PyTorch with a slow data loader."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import gpuperf, gpuperf_json
from stack_reader import line_of

PROGRAM = Path(__file__).resolve().parent / "programs" / "slow_loader.py"


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    """By the number of workers."""
    folder = tmp_path_factory.mktemp("cpu")

    def record(workers):
        path = folder / f"workers{workers}.data"
        options = ["-g", "--cpu", "-e", "task-clock,page-faults", "-o", path]
        log = gpuperf("record", *options, sys.executable, PROGRAM, workers).stderr
        for view in ("explain", "report --cpu --limit 30", "report --sort thread"):
            log += gpuperf(*view.split(), path).stdout
        path.with_suffix(".log").write_text(log)
        return path

    with ThreadPoolExecutor() as pool:
        return list(pool.map(record, [0, 1]))


def chief_doing(path):
    (device,) = gpuperf_json("explain", path)["devices"]
    chief = device["after_start_up"]["launching_thread"][0]
    return chief["state"], chief["site"]


def test_explain_says_that_the_thread_waited_for_the_loader(traces):
    assert chief_doing(traces[1]) == ("data_loader", line_of(PROGRAM, "# fetch"))


def test_explain_names_the_line_that_ran_when_there_are_no_workers(traces):
    assert chief_doing(traces[0]) == ("running", line_of(PROGRAM, "# decode"))


def test_a_forked_worker_has_python_frames(traces):
    rows = gpuperf_json("report", "--sort", "process,caller", "--cpu", traces[1])["rows"]
    (decoding,) = [row for row in rows if row["caller"] == line_of(PROGRAM, "# decode")]
    (training,) = gpuperf_json("report", "--sort", "process,kind", traces[1], "--limit", 1)["rows"]
    assert decoding["process"] != training["process"]


def test_a_range_has_its_gpu_time_and_its_counts_in_one_row(traces):
    rows = gpuperf_json("report", "--sort", "range", traces[1])["rows"]
    (step,) = [row for row in rows if row["range"] == "step"]
    assert step["total_ns"] > 0
    assert 0 < step["task-clock"] <= 1.1 * step["range_ns"]


def test_nothing_is_lost(traces):
    assert [gpuperf_json("info", path)["lost"] for path in traces] == [0, 0]
