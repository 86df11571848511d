"""`report` and `info` through the binary, on a generated trace whose true figures are known."""

import contextlib
import csv
import io
import json
import os
import pty
import re
import subprocess

import pytest
from clients import generated_trace
from harness import BUILD, GPUPERF, gpuperf, gpuperf_json

WORK = ("kernel", "memcpy", "memset")


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "gpuperf.data"
    command = [BUILD / "tests" / "bench" / "generate", path, "events", "2e5", "7", "2"]
    return path, json.loads(subprocess.check_output(command))


@pytest.fixture
def trace(generated):
    return generated[0]


@pytest.fixture
def truth(generated):
    return generated[1]


def test_info_counts_every_event_of_the_default_file(trace, truth):
    info = gpuperf_json("info", cwd=trace.parent)
    assert info["counts"] == truth["counts"]
    assert (info["complete"], info["lost"], info["untimed"], info["uncorrelated"]) == (
        True,
        0,
        0,
        0,
    )


@pytest.mark.parametrize(
    ("keys", "kinds"),
    [
        ("kernel", ["kernel"]),
        ("api,kernel", ["kernel"]),
        ("kernel,shape,stream,thread", ["kernel"]),
        ("memcpy,memset", ["memcpy", "memset"]),
        ("api", ["api"]),
        ("api,range", ["api"]),
        ("range", WORK),
        ("device,process", WORK),
    ],
)
def test_rows_add_up_to_the_whole(trace, truth, keys, kinds):
    rows = gpuperf_json("report", "-i", trace, "--sort", keys)["rows"]
    assert sum(row["calls"] for row in rows) == sum(truth["counts"][kind] for kind in kinds)
    assert sum(row["total_ns"] for row in rows) == sum(truth["total_ns"][kind] for kind in kinds)
    assert {*keys.split(","), "min_ns", "max_ns"} <= rows[0].keys()


def test_ranges_show_their_own_count_and_time(trace, truth):
    rows = [row for row in gpuperf_json("report", trace, "--sort", "range")["rows"] if row["range"]]
    assert sum(row["ranges"] for row in rows) == truth["counts"]["range"]
    assert sum(row["range_ns"] for row in rows) == truth["total_ns"]["range"]


def test_one_core_gives_the_same_report_as_all(trace):
    def use_one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    for options in (["--sort", "range,kernel"], []):
        alone = gpuperf_json("report", trace, *options, preexec_fn=use_one_core)
        assert alone == gpuperf_json("report", trace, *options)


def test_csv_holds_the_rows_that_json_does(trace):
    options = ["report", trace, "--sort", "kernel", "--order", "calls", "--limit", "20"]
    table = csv.DictReader(io.StringIO(gpuperf(*options, "--format", "csv").stdout))
    expected = [(row["kernel"], row["total_ns"]) for row in gpuperf_json(*options)["rows"]]
    assert [(row["kernel"], int(row["total_ns"])) for row in table] == expected
    assert len(expected) == 20


def test_a_filter_and_its_negation_split_the_trace(trace, truth):
    calls = [
        gpuperf_json("report", trace, "--sort", "kernel", "--filter", test)["calls"]
        for test in ("range=forward", "range!=forward")
    ]
    assert min(calls) > 0
    assert sum(calls) == truth["counts"]["kernel"]


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("options", [[], ["--sort", "kernel"], ["--sort", "range,kernel,shape"]])
def test_tables_fit_the_terminal(trace, width, options):
    text = gpuperf("report", trace, *options, env={**os.environ, "COLUMNS": str(width)}).stdout
    assert max(map(len, text.splitlines())) <= width


def on_a_terminal(*arguments, **variables):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **variables}
    shown = b""
    with subprocess.Popen([GPUPERF, *arguments], stdout=terminal, env=environment) as command:
        os.close(terminal)
        with contextlib.suppress(OSError):  # That is how a terminal ends.
            while part := os.read(screen, 4096):
                shown += part
    os.close(screen)
    assert command.returncode == 0
    return shown


@pytest.mark.parametrize(("height", "kernels"), [(24, 4), (32, 5), (50, 15)])
def test_the_overview_and_a_prompt_fit_the_terminal(trace, height, kernels):
    shown = on_a_terminal("report", trace, COLUMNS="80", LINES=str(height))
    assert shown.count(b"\n") < height
    assert int(re.search(rb"kernels, .* the top (\d+)", shown)[1]) >= kernels


@pytest.fixture(scope="module")
def one_rank(tmp_path_factory):
    """With several, the spread over them takes the room."""
    return generated_trace(tmp_path_factory.mktemp("one_rank"), 200_000)[0]


@pytest.mark.parametrize(("keys", "width"), [("api,kernel", 80), ("kernel", 120)])
def test_kernels_show_their_launch_cost_and_delay(one_rank, keys, width):
    text = gpuperf(
        "report", one_rank, "--sort", keys, env={**os.environ, "COLUMNS": str(width)}
    ).stdout
    assert {"launch", "delay"} <= set(text.splitlines()[1].split())


def test_percentiles_give_way_to_long_names(one_rank):
    def headings(width):
        variables = {**os.environ, "COLUMNS": str(width)}
        return gpuperf("report", one_rank, "--sort", "kernel", env=variables).stdout.splitlines()[1]

    assert headings(110).index("kernel") <= 110 - 48
    assert {"min", "p50", "p99"} <= set(headings(160).split())


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(trace, no_color, has_colour):
    shown = on_a_terminal("report", trace, "--sort", "memcpy", NO_COLOR=no_color)
    assert (b"\x1b[" in shown) == has_colour


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sort", "kernal"], "did you mean 'kernel'"),
        (["--sort", "kernel,kernel"], "twice"),
        (["--fields", "totl"], "did you mean 'total'"),
        (["--fields", "inclusive"], "needs --sort range"),
        (["--order", "calls:up"], ":asc or :desc"),
        (["--time", "5"], "FROM,TO"),
        (["--time", "2s,1s"], "TO must be later"),
        (["--filter", "gemm"], "KEY=GLOB"),
        (["--limit", "0"], "at least 1"),
    ],
)
def test_a_usage_error_is_named_before_any_file_is_opened(options, message):
    assert message in gpuperf("report", "absent.data", *options, status=2).stderr


def test_a_cut_trace_is_reported_with_a_warning(trace, truth, tmp_path):
    cut = tmp_path / "cut.data"
    cut.write_bytes(trace.read_bytes()[: trace.stat().st_size // 2])
    result = gpuperf("info", cut, "--format", "json")
    info = json.loads(result.stdout)
    assert "cut short" in result.stderr
    assert not info["complete"]
    assert 0 < info["counts"]["kernel"] < truth["counts"]["kernel"]


def test_the_schema_is_listed_once_for_many_files(trace, tmp_path):
    copy = tmp_path / "copy.data"
    copy.write_bytes(trace.read_bytes())
    fields = gpuperf_json("info", "--schema", trace, copy)["fields"]
    durations = [row for row in fields if (row["kind"], row["field"]) == ("kernel", "duration")]
    assert [row["type"] for row in durations] == ["duration"]
