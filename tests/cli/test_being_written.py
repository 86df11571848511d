"""Reading a trace while it is being recorded."""

import shutil

from harness import gpuperf, gpuperf_json
from recording import Running, wait_for


def test_a_growing_trace_is_said_to_be_so_and_only_a_copy_of_it_looks_cut(tmp_path):
    running = Running(tmp_path, "steady")
    wait_for(lambda: gpuperf_json("info", running.path)["counts"]["kernel"])
    copy = shutil.copy(running.path, tmp_path / "copy.data")
    result = gpuperf("report", running.path)
    assert "empty" in result.stdout
    assert "still being recorded" in result.stdout
    assert "is still being written" in result.stderr
    for word in ("damaged", "cut short", "incomplete"):
        assert word not in result.stdout + result.stderr
    info = gpuperf_json("info", running.path)
    assert (info["complete"], info["lost"], info["files"][0]["being_written"]) == (False, 0, True)
    assert "cut short" in gpuperf("report", copy).stderr

    assert running.finish().info["files"][0]["being_written"] is False


def test_the_mark_goes_with_a_killed_recorder_though_its_command_lives(tmp_path):
    running = Running(tmp_path, "steady")
    running.recorder.kill()
    running.recorder.wait()
    assert "cut short" in gpuperf("report", running.path).stderr
    running.finish(status=-9)
