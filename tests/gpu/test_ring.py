"""The flight recorder under a PyTorch server on a real GPU. tests/gpu/run runs these."""

import os
import sys
import time
from types import SimpleNamespace

import pytest

if os.environ.get("GPUPERF_REAL_GPU") != "1":
    pytest.skip("these need a GPU: use tests/gpu/run", allow_module_level=True)

from runs import SOURCES
from serving import Server, part
from stack_reader import line_of

PROGRAM = SOURCES / "serve_torch.py"
FORGOTTEN_AFTER_S = 6


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    server = Server(
        tmp_path_factory.mktemp("ring"),
        *["-g", "--ring", "1s", "--after", "1s", "--trigger", "range:decode>700ms"],
        command=[sys.executable, PROGRAM],
    )
    time.sleep(FORGOTTEN_AFTER_S)
    asked = server.dump()
    server.send("spike 900")
    spike = server.await_dump("trigger")
    server.send("fault")
    fault = server.await_dump("fault")
    said = server.recorder.communicate(timeout=60)[1]
    (server.path.parent / "recorder.log").write_text(said)
    return SimpleNamespace(asked=asked, spike=spike, fault=fault)


def test_a_dump_is_whole(dumped):
    info = dumped.asked.info
    assert (info["complete"], info["lost"], info["uncorrelated"]) == (True, 0, 0)
    assert info["recorded_ns"] == 1_000_000_000
    assert info["counts"]["kernel"] > 0


def test_replayed_kernels_name_the_line_that_captured_them_long_ago(dumped):
    assert "cudaLaunchKernel" not in dumped.asked.names("api")
    (row,) = dumped.asked.report("caller")
    assert line_of(PROGRAM, "# captured") in row["caller"]


def test_the_weights_are_still_held(dumped):
    line = line_of(PROGRAM, "# weights")
    (row,) = [row for row in dumped.asked.report("allocation") if line in str(row["allocation"])]
    assert row["live_bytes"] >= 4 * 4096 * 4096


def test_a_spike_is_dumped_with_the_time_around_it(dumped):
    slow = max(dumped.spike.rows("kernel"), key=lambda row: row["duration_ns"] or 0)
    span = part(dumped.spike)
    assert "spin" in slow["name"]
    assert span["start_ns"] < slow["start_ns"] - 900_000_000
    assert span["end_ns"] > slow["start_ns"] + slow["duration_ns"]


def test_a_fault_is_dumped_with_the_kernel_that_never_finished(dumped):
    assert "cudaErrorAssert" in part(dumped.fault)["reason"]
    (fault,) = dumped.fault.info["faults"]
    assert "index" in fault["kernel"] or "gather" in fault["kernel"]
