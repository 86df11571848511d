"""gpuperf script."""

import csv
import io
import subprocess

from clients import NAMES, awkward_trace, generated_trace, strict_json
from harness import GPUPERF, gpuperf


def events(*arguments):
    return strict_json(gpuperf("script", *arguments, "--format", "json").stdout.encode())["events"]


def test_events_come_by_start_with_the_longest_first_and_the_untimed_last(tmp_path):
    listed = events(awkward_trace(tmp_path, "small"))
    rows = [(event["start_ns"], event["name"]) for event in listed]
    assert rows[:3] == [(1000, "outer"), (1000, "inner"), (2000, "cudaLaunchKernel")]
    assert rows[-1] == (None, "never ran")
    starts = [start for start, _ in rows[:-1]]
    assert starts == sorted(starts)
    assert len(rows) == 29


def test_a_kernel_shows_its_call_stream_and_shape(tmp_path):
    (kernel,) = events(awkward_trace(tmp_path, "small"), "--filter", "kernel=first")
    expected = {
        **{"kind": "kernel", "start_ns": 20000, "duration_ns": 5000, "correlation": 1},
        **{"pid": 100, "tid": 100, "api": "cudaLaunchKernel", "device": 0, "stream": 7},
        **{"grid_x": 8, "grid_y": 2, "block_x": 64, "registers": 32, "cluster_x": None},
    }
    assert {key: kernel[key] for key in expected} == expected


def test_the_table_has_a_line_for_each_event(tmp_path):
    trace = awkward_trace(tmp_path, "small")
    lines = gpuperf("script", trace, "--time", "20us,26us", "--limit", 1).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "START (s) DURATION PID TID GPU STREAM KIND NAME",
        "0.000020000 5.00 us 100 100 0 7 kernel first correlation=1 api=cudaLaunchKernel "
        "context=1 grid=8x2x1 block=64x1x1 registers=32 shared=1024",
    ]


def test_counts_and_totals_equal_the_generators(tmp_path):
    trace, truth = generated_trace(tmp_path, 40_000, processes=2)
    rows = list(csv.DictReader(io.StringIO(gpuperf("script", trace, "--format", "csv").stdout)))
    for kind, count in truth["counts"].items():
        durations = [int(row["duration_ns"]) for row in rows if row["kind"] == kind]
        assert (len(durations), sum(durations)) == (count, truth["total_ns"][kind])
    starts = [int(row["start_ns"]) for row in rows]
    assert starts == sorted(starts)


def test_hostile_names_survive_json(tmp_path):
    listed = events(awkward_trace(tmp_path, "names"))
    assert [event["name"] for event in listed if event["kind"] == "kernel"] == NAMES
    assert {event["payload"] for event in listed if event["kind"] == "range"} == {None}


def test_csv_holds_no_formula(tmp_path):
    text = gpuperf("script", awkward_trace(tmp_path, "names"), "--format", "csv").stdout
    names = [row["name"] for row in csv.DictReader(io.StringIO(text)) if row["kind"] == "kernel"]
    assert names[0] == 'a "b", c\\d\\x0ae'
    assert names[2:9] == [*NAMES[2:4], "'=1+1", *NAMES[5:9]]


def test_no_format_can_steer_a_terminal(tmp_path):
    trace = awkward_trace(tmp_path, "names")
    for form in ("table", "csv", "json"):
        text = gpuperf("script", trace, "--format", form).stdout
        assert "red" in text
        assert not set(text) & set("\x1b\x9b\u202e")


def test_a_closed_pipe_is_no_failure(tmp_path):
    trace, _ = generated_trace(tmp_path, 40_000)
    for command in (["script"], ["export", "--chrome", "-"]):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([GPUPERF, *command, trace], **pipes) as process:
            process.stdout.readline()
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_full_disk_is_a_failure(tmp_path):
    with open("/dev/full", "w") as full:
        pipes = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        result = gpuperf("script", awkward_trace(tmp_path, "small"), status=1, **pipes)
    assert result.stderr == "gpuperf: cannot write the output: No space left on device\n"
