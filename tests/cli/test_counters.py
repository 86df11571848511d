"""-e. Software events take the same path as hardware ones, and so stand in for them."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from harness import GPUPERF, gpuperf
from host_side import (
    WORK,
    needs,
    needs_perf,
    needs_whole_machine,
    rows_by,
    unprivileged,
    waiting_program,
)
from pytest import approx
from recording import IS_SANITIZED, MS, Running, Trace, record, record_command, wait_for

# Faults that are not the program's own: its stacks, and what a sanitizer touches.
SLACK = 400 if IS_SANITIZED else 40


def events_of(text):
    figures = json.loads(text)["figures"]
    return {figure["of"]: figure for figure in figures if figure["name"] == "event"}


def stat(*arguments, **options):
    return events_of(gpuperf("stat", "--format", "json", *arguments, **options).stdout)


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    options = ["-e", "{page-faults,task-clock}", "-e", "faults:u"]
    folder = tmp_path_factory.mktemp("pool")
    return record_command(folder, [WORK, "pool-in-child"], options=options)


@needs_perf
class TestAPoolOfWorkers:
    def test_each_thread_has_its_own_count(self, pool):
        rows = rows_by(pool, "thread")
        faults = {name.split()[1]: row["page-faults"] for name, row in rows.items()}
        for number in (1, 2, 3):
            assert faults[f"worker-{number}"] == approx(1000 * number + 500, abs=SLACK)

    def test_a_range_includes_those_within_it_and_nothing_outside(self, pool):
        rows = rows_by(pool, "range")
        assert rows["task"]["page-faults"] == approx(6000, abs=SLACK)
        assert rows["inner"]["faults:u"] == approx(3000, abs=SLACK)
        assert 0 < rows["inner"]["task-clock"] < rows["task"]["task-clock"]

    def test_a_domain_counts_nested_ranges_once(self, pool):
        assert rows_by(pool, "domain")["pool"]["page-faults"] == approx(6000, abs=SLACK)

    def test_threads_add_up_by_name_and_by_process(self, pool):
        assert rows_by(pool, "pool")["worker"]["page-faults"] == approx(7500, abs=3 * SLACK)
        by_thread = sum(row["page-faults"] for row in pool.report("thread"))
        assert [len(pool.report(key)) for key in ("process", "thread")] == [2, 5]
        assert sum(row["page-faults"] for row in pool.report("process")) == by_thread

    def test_a_filter_by_range_gives_each_threads_part_of_it(self, pool):
        rows = rows_by(pool, "thread", "--filter", "range=inner").values()
        assert [row["page-faults"] for row in rows] == approx([1500, 1000, 500], abs=SLACK)

    def test_a_payload_gives_flops(self, pool):
        rows = rows_by(pool, "range")
        assert rows["task"]["gflop_per_s"] == approx(12e6 / rows["task"]["range_ns"], abs=1e-6)
        assert rows["inner"]["gflop_per_s"] is None

    def test_events_are_fields_and_orders(self, pool):
        options = ["--fields", "faults:u", "--order", "faults:u:asc", "--format", "csv"]
        lines = gpuperf("report", "--sort", "range", *options, pool.path).stdout.splitlines()
        assert lines[0] == "range,faults:u"
        assert [line.split(",")[0] for line in lines[-2:]] == ["inner", "task"]
        typo = gpuperf("report", "--sort", "range", "--order", "task-clok", pool.path, status=2)
        assert "did you mean 'task-clock'" in typo.stderr

    def test_an_event_that_never_gave_way_was_counted_all_the_time(self, pool):
        assert {row["task-clock_counted_percent"] for row in pool.report("thread")} == {100}


@needs_perf
def test_gpu_time_and_counts_share_a_row(tmp_path):
    trace = record(tmp_path, "launches", 100, options=["-e", "task-clock"])
    assert trace.report("thread")[0]["calls"] == 100
    assert trace.report("thread")[0]["task-clock"] > 0


def perf_stat(folder, event, run):
    """What perf counts for some work, when `run` is given its command line."""
    command = ["perf", "stat", "-x,", "-o", folder / "perf.csv", "-e", event]
    if not shutil.which("perf") or subprocess.run([*command, "true"], check=False).returncode:
        pytest.skip("needs perf")
    result = run([*command, WORK, "fault", "family"])
    count, unit, *_ = (folder / "perf.csv").read_text().splitlines()[-1].split(",")
    return float(count) * (MS if unit == "msec" else 1), result


@needs_perf
def test_page_faults_agree_with_perf_stat(tmp_path):
    theirs, _ = perf_stat(tmp_path, "page-faults", subprocess.check_call)
    ours = stat("-e", "page-faults", WORK, "fault", "family")["page-faults"]["mean"]
    assert ours == approx(theirs, rel=0.03)


@needs_perf
def test_time_agrees_with_perf_stat_on_the_same_run(tmp_path):
    def run(command):
        return record_command(tmp_path, [*command, "compute"], options=["-e", "task-clock"])

    theirs, trace = perf_stat(tmp_path, "task-clock", run)
    rows = rows_by(trace, "process", "--filter", "process=host_work").values()
    assert sum(row["task-clock"] for row in rows) == approx(theirs, rel=0.03)


@needs_perf
def test_a_thread_that_outlives_the_recording_is_not_counted_as_another(tmp_path):
    script = f"exec 3<&0; {WORK} fault await <&3 >ready 2>&1 & while [ ! -s ready ]; do :; done"
    reading, writing = os.pipe()
    options = ["-e", "page-faults", "--linger", "0"]
    trace = record_command(
        tmp_path, ["sh", "-c", script], options=options, cwd=tmp_path, stdin=reading
    )
    os.close(writing)
    os.close(reading)
    assert rows_by(trace, "thread")[None]["page-faults"] > 20000


@needs_perf
def test_a_descriptor_that_the_program_reuses_is_left_alone(tmp_path):
    trace = record_command(tmp_path, [WORK, "reuse"], options=["-e", "page-faults"])
    assert rows_by(trace, "range")["robbed"]["page-faults"] is None


@needs_perf
def test_a_running_process_is_counted_from_then_on(tmp_path):
    trace = Trace(tmp_path / "trace.data")
    with waiting_program("fault", "await", "fault") as program:
        arguments = ["record", "-o", trace.path, "-e", "page-faults", "-p", str(program.pid)]
        with subprocess.Popen([GPUPERF, *arguments]):
            wait_for(trace.path.exists)
            program.communicate("\n")
    (row,) = trace.report("thread")
    assert (row["thread"], row["page-faults"]) == (program.pid, approx(20000, rel=0.1))


def faults_by_pool(trace):
    return {name: row["page-faults"] for name, row in rows_by(trace, "pool").items()}


def await_count(pid, look):
    """Stirs the thread of the piece "linger" until a look at the recording has a count for it."""

    def is_counted():
        os.kill(pid, signal.SIGSTOP)
        os.kill(pid, signal.SIGCONT)
        return faults_by_pool(look()).get("lingerer") is not None

    wait_for(is_counted)


@needs_perf
def test_a_dump_has_the_count_of_a_thread_that_still_runs_and_none_is_counted_twice(tmp_path):
    options = ["--ring=60s", "-e", "{page-faults,task-clock}"]
    running = Running(tmp_path, options=options, command=[WORK, "linger"])

    def dump():
        return Trace(gpuperf("ctl", running.recorder.pid, "dump").stdout.strip())

    await_count(running.target, dump)
    print(file=running.recorder.stdin, flush=True)
    wait_for(lambda: faults_by_pool(dump())["lingerer"] >= 5000)
    counts = faults_by_pool(running.finish())
    assert counts["lingerer"] == approx(5000, abs=SLACK)
    assert None not in counts


@needs_perf
def test_a_running_thread_does_not_share_a_row_with_those_that_it_starts(tmp_path):
    trace = Trace(tmp_path / "trace.data")
    with waiting_program("await", "linger", "pool") as program:
        arguments = ["record", "-o", trace.path, "-e", "page-faults", "-p", str(program.pid)]
        with subprocess.Popen([GPUPERF, *arguments]):
            wait_for(trace.path.exists)
            print(file=program.stdin, flush=True)
            await_count(program.pid, lambda: trace)
            program.communicate("\n")
    counts = faults_by_pool(trace)
    assert counts["lingerer"] == approx(5000, abs=SLACK)
    assert counts["host_work"] < 10 * SLACK
    assert sum(counts.values()) == approx(5000 + 7500, abs=10 * SLACK)


@needs_perf
def test_stat_of_a_running_process_claims_nothing_about_its_gpu():
    with waiting_program("await") as program:
        totals = json.loads(gpuperf("stat", "--format", "json", "-p", program.pid, "true").stdout)
    figures = {figure["of"] or figure["name"]: figure for figure in reversed(totals["figures"])}
    assert figures["kernels"]["mean"] is None
    assert figures["page-faults"]["mean"] == 0


@needs_perf
def test_stat_is_headed_by_what_it_watched_and_not_by_the_command_that_set_the_time():
    with waiting_program("await") as program:
        text = gpuperf("stat", "-p", program.pid, "true").stdout
    assert text.split("\n")[1] == f"process {program.pid}, during: true"


@needs_whole_machine
def test_stat_of_the_whole_machine_includes_the_command():
    assert stat("-a", "-e", "page-faults", WORK, "fault")["page-faults"]["mean"] > 20000


@pytest.fixture
def sysfs(tmp_path):
    """PMUs whose encodings lead to the kernel's software events: 2 is page faults, 0 the clock."""
    files = {"cpu/type": "1", "cpu/format/event": "config:1-7", "cpu/events/touches": "event=1"}
    for unit in ("uncore_imc_0", "uncore_imc_1"):
        files |= {f"{unit}/type": "1", f"{unit}/cpumask": "0", f"{unit}/events/ticks": "config=0"}
        files |= {f"{unit}/events/ticks.scale": "1e-9", f"{unit}/events/ticks.unit": "seconds"}
    for name, text in files.items():
        path = tmp_path / "bus/event_source/devices" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    return {**os.environ, "GPUPERF_SYSFS": str(tmp_path)}


@needs_perf
def test_a_pmus_terms_and_aliases_come_from_sysfs(sysfs):
    names = ["page-faults", "cpu/event=0x1/", "cpu/touches/", "touches"]
    counts = stat("-e", ",".join(names), WORK, "fault", env=sysfs)
    assert [counts[name]["mean"] for name in names] == [counts["page-faults"]["mean"]] * 4
    assert counts["page-faults"]["mean"] > 20000


@needs_whole_machine
def test_an_uncore_event_is_scaled_and_summed_over_its_units(sysfs):
    ticks = stat("-e", "uncore_imc/ticks/", "sleep", "0.2", env=sysfs)["uncore_imc/ticks/"]
    assert 0.4 <= ticks["mean"] < 60
    assert ticks["note"] == "seconds"


@needs_perf
def test_a_missing_event_is_not_supported_and_its_group_goes_on(tmp_path):
    options = ["-e", "{nonesuch/event=1/,page-faults}"]
    trace = record_command(tmp_path, [WORK, "pool"], options=options)
    assert "nonesuch/event=1/: not supported: this machine has no PMU" in trace.run.stderr
    task = rows_by(trace, "range")["task"]
    assert (task["nonesuch/event=1/"], task["page-faults"]) == (None, approx(6000, abs=SLACK))
    assert "not supported" in gpuperf("report", "--sort", "thread", trace.path).stdout


@needs("-e", "cycles,instructions")
def test_real_hardware_counters_give_an_ipc(tmp_path):
    trace = record_command(tmp_path, [WORK, "compute"], options=["-e", "{cycles,instructions}"])
    assert 0.1 < trace.report("thread")[0]["ipc"] < 10


@needs_perf
def test_an_unprivileged_user_counts_user_space_and_is_refused_the_rest():
    with unprivileged() as (_, run):
        result = run("stat", "--format", "json", "-e", "faults,cs", "./host_work", "fault")
    events = events_of(result.stdout)
    assert (events["faults"]["mean"] > 20000, events["faults"]["note"]) == (True, "user space only")
    assert (events["cs"]["mean"], events["cs"]["note"]) == (None, "not permitted")
    assert "kernel.perf_event_paranoid=1" in result.stderr


def test_an_event_of_the_kernel_is_not_zero_in_user_space():
    switches = stat("-e", "cs:u", "sleep", "0.01")["cs:u"]
    assert (switches["mean"], switches["note"]) == (None, "not supported")


def test_a_mistyped_event_is_a_usage_error():
    assert "did you mean 'cycles'" in gpuperf("stat", "-e", "cylces", "true", status=2).stderr
