"""Windows and samples together with a ring, rotating files, top and diff."""

import re
import time

from harness import gpuperf, gpuperf_json
from recording import MS, Running, record, wait_for
from serving import Server, decodes, dumps


def stop(run):
    gpuperf("ctl", run.recorder.pid, "stop")


def test_the_time_between_samples_is_no_stall(tmp_path):
    triggers = ["--trigger=stall>300ms", "--trigger=gap>300ms", "--after=0"]
    options = ["--ring=1m", "--sample=10%", "--duration=100ms", *triggers]
    trace = record(tmp_path, "steady", 3, options=options)
    assert trace.info["counts"]["kernel"] > 0
    assert dumps(trace.path) == []


def test_a_ring_keeps_its_last_window_while_the_recording_is_stopped(tmp_path):
    server = Server(tmp_path, "--ring=500ms")
    last = server.order("spike 1")
    stop(server)
    time.sleep(0.7)
    dump = server.dump()
    assert max(decodes(dump)) >= last - 1
    assert decodes(server.finish()) == decodes(dump)


def test_files_from_before_a_stop_count_as_recorded(tmp_path):
    server = Server(tmp_path, "--rotate=200ms", "--keep=1000")
    count = len(list(server.path.glob("*.data")))
    wait_for(lambda: len(list(server.path.glob("*.data"))) >= count + 2)
    stop(server)
    folder = server.finish()
    (device,) = gpuperf_json("report", folder.path)["devices"]
    assert 200 * MS < device["span_ns"] <= folder.info["recorded_ns"]


def test_the_screens_of_a_saved_trace_span_what_was_recorded(tmp_path):
    trace = record(tmp_path, "steps", options=["--step=step", "--skip=2", "--steps=3"])
    frame = gpuperf("report", "--tui", trace.path).stdout
    assert re.search(r"\d .?s from \d", frame.splitlines()[0])
    assert "of this time was recorded" not in frame


def test_top_says_that_the_time_since_max_size_is_unrecorded(tmp_path):
    run = Running(tmp_path, "steady", 0, 3000, options=["--max-size=128K"])
    wait_for(lambda: gpuperf_json("ctl", run.recorder.pid, "status")["state"] == "ended")
    time.sleep(0.6)
    frame = gpuperf("top", "-n1", "-d50ms", "--last=100ms", run.recorder.pid).stdout
    run.finish()
    assert "None of this time was recorded.\n" in frame
    assert "--max-size" in frame


def test_diff_cautions_against_sums_over_stretches_of_time(tmp_path):
    def recorded(name, *options):
        (tmp_path / name).mkdir()
        return record(tmp_path / name, "steps", options=options).path

    whole, steps = recorded("whole"), recorded("steps", "--step=step", "--skip=2")
    assert "only some of the time" not in gpuperf("diff", whole, steps).stdout
    server = Server(tmp_path, "--delay=1ms")
    server.order("spike 1")
    stop(server)
    timed = server.finish()
    assert "B was recorded for only some of the time" in gpuperf("diff", whole, timed.path).stdout


def test_a_window_that_was_rotated_away_is_not_taken_for_no_work(tmp_path):
    run = Running(tmp_path, "steady", options=["--rotate=100ms", "--keep=1"])
    wait_for(lambda: gpuperf_json("ctl", run.recorder.pid, "status")["events"])
    stop(run)
    newest = max(run.path.glob("*.data"))
    wait_for(lambda: min(run.path.glob("*.data")) > newest)
    said = run.finish().run.stderr
    assert "in files that --keep" in said
    assert "given no work" not in said


def test_a_timeline_of_samples_keeps_its_windows_and_gives_no_estimates(tmp_path):
    trace = record(tmp_path, "steady", 1, options=["--sample=50%", "--duration=50ms"])
    gpuperf("export", trace.path, "--chrome", tmp_path / "trace.json")
    assert "est-calls" in trace.text("report")
    report = gpuperf("report", tmp_path / "trace.json").stdout
    assert "was recorded, in" in report
    assert "est-calls" not in report
