"""gpuperf stat, on the fake CUDA or on a GPU."""

import csv
import json
import signal
import statistics
import subprocess

import pytest
from harness import GPUPERF, gpuperf
from recording import MS, SCENARIO, environment, fake_only, with_nvml


def stat(*arguments, fake="", variables=None, **options):
    return gpuperf("stat", *arguments, env=environment(fake) | (variables or {}), **options)


def figures(result):
    return {(row["name"], row["of"]): row for row in json.loads(result.stdout)["figures"]}


def means(result):
    return {key: row["mean"] for key, row in figures(result).items()}


def test_the_totals_are_the_scenarios_and_no_file_is_left(tmp_path):
    where = {"variables": {"TMPDIR": str(tmp_path)}, "cwd": tmp_path}
    found = means(stat("--format", "json", SCENARIO, "basic", **where))
    counts = {name: found[name, None] for name in ("kernels", "copies", "sets", "lost")}
    assert counts == {"kernels": 10, "copies": 5, "sets": 2, "lost": 0}
    assert found["synchronize_calls", None] == 3
    assert found["copied_bytes", "Memcpy DtoH (Device -> Pageable)"] == 4096
    assert 2 * MS <= found["kernel_ns", None] <= found["busy_ns", "GPU 0"]
    assert found["busy_ns", "GPU 0"] <= found["span_ns", "GPU 0"] <= found["wall_ns", None]
    assert list(tmp_path.iterdir()) == []


def test_runs_give_the_spread_and_what_a_run_lacks_is_zero(tmp_path):
    script = f"echo >> n; exec {SCENARIO} $([ $(wc -l < n) = 2 ] && echo basic || echo launches 40)"
    found = figures(stat("-r", 3, "--format", "json", "sh", "-c", script, cwd=tmp_path))
    kernels = found["kernels", None]
    assert [kernels[key] for key in ("mean", "min", "max", "runs")] == [30, 10, 40, 3]
    assert kernels["stddev"] == pytest.approx(statistics.stdev([40, 10, 40]), abs=0.001)
    copied = found["copied_bytes", "Memcpy DtoH (Device -> Pageable)"]
    assert [copied[key] for key in ("mean", "min", "max", "runs")] == [1365, 0, 4096, 3]


def test_a_window_narrows_the_totals():
    window = ["--step", "step", "--skip", 5, "--steps", 7]
    found = means(stat("--format", "json", *window, SCENARIO, "ranges", 50))
    assert found["kernels", None] == 7
    assert found["untraced_ns", None] > 0
    assert found["traced_ns", None] + found["untraced_ns", None] == found["wall_ns", None]


def test_every_run_inherits_what_the_first_did():
    script = "grep -E 'SigBlk|SigIgn' /proc/self/status; ulimit -n; ls /proc/self/fd; head -c 0"
    bare = subprocess.check_output(["sh", "-c", script], encoding="utf-8")
    assert stat("-r", 3, "-o", "/dev/null", "sh", "-c", script).stdout == 3 * bare


def test_the_table_has_remarks_and_csv_goes_to_a_file(tmp_path):
    lines = [line.split() for line in stat(SCENARIO, "launches", 1234).stdout.splitlines()]
    assert ["1,234", "kernels"] in [line[:2] for line in lines]
    assert [line[-3:] for line in lines if "busy" in line] == [["of", "the", "span"]]
    path = tmp_path / "totals.csv"
    assert stat("--format", "csv", "-o", path, "echo", "own").stdout == "own\n"
    rows = {row["name"]: row for row in csv.DictReader(path.read_text().splitlines())}
    assert (rows["kernels"]["mean"], rows["kernels"]["stddev"]) == ("0", "")
    assert rows["wall_ns"]["mean"].isdigit()


@fake_only
def test_levels_come_from_nvml_and_are_unknown_without_it():
    arguments = ["--format", "json", SCENARIO, "long", 900]
    found = means(stat(*arguments, variables=with_nvml()))
    assert (found["power_watts", "GPU 0"], found["sm_clock_mhz", "GPU 0"]) == (412.25, 1755)
    found = means(stat("--no-nvml", "--format", "json", SCENARIO, "basic"))
    assert found["peak_memory_bytes", "GPU 0"] is None


@fake_only
def test_what_could_not_be_traced_is_unknown():
    result = stat("--format", "json", SCENARIO, "basic", fake="subscribed")
    assert means(result)["kernels", None] is None
    assert json.loads(result.stdout)["complete"] is False
    assert "one tool at a time" in result.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (["sh", "-c", "exit 3"], 3, "stopped after run 1 of 2"),
        (["sh", "-c", "kill -TERM $$"], -signal.SIGTERM, "stopped after run 1 of 2"),
        (["/no/such/program"], 127, "cannot run"),
        (["-o", "/no/such/folder/totals", "true"], 125, "cannot write"),
        (["-o", "/dev/full", "true"], 125, "No space left"),
        (["-r", "0", "true"], 2, "at least 1"),
        ([], 2, "needs a command"),
    ],
)
def test_the_status_is_the_commands_and_a_failure_ends_the_runs(command, status, message):
    assert message in stat("-r", 2, *command, status=status).stderr


def test_an_interrupt_ends_the_runs_even_if_the_command_takes_it_well():
    script = "trap 'exit 0' INT; echo ready; while :; do sleep 0.02; done"
    command = [GPUPERF, "stat", "-r", "5", "--format", "json", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.read())["runs"] == 1
    assert process.returncode == 0
