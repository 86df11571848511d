"""Bad conditions that only a real GPU can stage."""

import os
import subprocess

import pytest

if os.environ.get("GPUPERF_REAL_GPU") != "1":
    pytest.skip("these need a GPU: use tests/gpu/run", allow_module_level=True)

from common import NVCC
from harness import gpuperf_json
from recording import MS, SCENARIO, record, record_command
from runs import SOURCES


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "hard_cases"
    subprocess.run([NVCC, "-arch=native", SOURCES / "hard_cases.cu", "-o", path], check=True)
    return path


def test_with_the_gpus_memory_full_every_kernel_is_still_timed(tmp_path, program):
    trace = record_command(tmp_path, [program, "full"])
    assert trace.run.stdout == "cudaSuccess\n"
    trace.assert_whole(kernels=1000)
    assert all(0 < row["duration_ns"] < MS for row in trace.rows("kernel"))


def test_a_failed_assertion_is_named_and_earlier_kernels_keep_their_times(tmp_path, program):
    trace = record_command(tmp_path, [program, "assert"])
    assert trace.run.stdout == "cudaErrorAssert\n"
    assert trace.names("kernel", unfinished=None) == {"nothing()": 1000}
    (fault,) = gpuperf_json("report", trace.path)["faults"]
    assert (fault["kernel"], fault["first_seen_call"]) == ("insist(int)", "cudaDeviceSynchronize")


def test_a_program_that_starts_after_the_recorder_has_gone_runs_as_usual():
    gone = {f"{tool}_INJECTION64_PATH": "/proc/self/fd/999" for tool in ("CUDA", "NVTX")}
    run = subprocess.run([SCENARIO, "nvtx"], env=os.environ | gone, capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")


def test_a_kernel_of_a_minute_gets_its_true_duration(tmp_path):
    trace = record(tmp_path, "long", 60_000, timeout=90)
    trace.assert_whole(kernels=201)
    assert len({row["correlation"] for row in trace.rows("kernel")}) == 201
    assert 59_999 * MS <= trace.rows("kernel", name="spin")[0]["duration_ns"] < 60_500 * MS
