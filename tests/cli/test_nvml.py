"""NVML's levels in recordings, on a fake NVML with its staged failures."""

import json
import subprocess
import time
from collections import defaultdict

import pytest
from harness import gpuperf, gpuperf_json
from recording import SCENARIO, Running, Trace, environment, fake_only, wait_for, with_nvml

pytestmark = fake_only

FIRST_GPU = {
    "gpu_utilization_percent": 93,
    "gpu_memory_utilization_percent": 41,
    "gpu_memory_used_bytes": 12 << 30,
    "gpu_sm_clock_mhz": 1755,
    "gpu_memory_clock_mhz": 3201,
    "gpu_power_watts": 412.25,
    "gpu_power_limit_watts": 700,
    "gpu_temperature_celsius": 67,
    "gpu_throttle_reasons": 4,
}


def levels(trace):
    """The values of each counter, in order, by its GPU's number and its name."""
    found = defaultdict(lambda: defaultdict(list))
    for row in gpuperf_json("script", trace.path, "--filter", "kind=counter")["events"]:
        if row["device"] is not None:
            found[row["device"]][row["name"]].append(row["value"])
    return found


def power(trace):
    return levels(trace)[0]["gpu_power_watts"]


@pytest.fixture(scope="module")
def record_until(tmp_path_factory):
    """Ends the recording that stages a failure. All begin together, since each mostly waits."""
    runs = {
        staged: Running(
            tmp_path_factory.mktemp("nvml"), "steady", 0, 1, variables=with_nvml(staged)
        )
        for staged in ("", "mig", "lost", "stall", "no_driver", "other_gpus")
    }

    def finish(condition, staged=""):
        wait_for(lambda: condition(Trace(runs[staged].path)))
        return runs.pop(staged).finish()

    yield finish
    for running in runs.values():
        running.finish()


@pytest.fixture(scope="module")
def recorded(record_until):
    return record_until(power)


def test_the_gpu_in_use_is_found_by_uuid_and_no_other_is_read(recorded):
    found = levels(recorded)
    assert list(found) == [0]
    assert {name: values[0] for name, values in found[0].items()} == FIRST_GPU
    assert recorded.property("nvidia_driver") == "580.00.01"
    assert len(recorded.info["processes"]) == 1


def test_a_timeline_shows_the_levels_under_their_gpu(recorded):
    events = json.loads(gpuperf("export", recorded.path, "--chrome", "-").stdout)["traceEvents"]
    groups = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    counters = [e for e in events if e["ph"] == "C" and e["name"] in FIRST_GPU]
    assert {e["name"]: list(e["args"].values()) for e in counters} == {
        name: [value] for name, value in FIRST_GPU.items()
    }
    assert {groups[e["pid"]].split(" (")[0] for e in counters} == {"GPU 0"}


def test_what_a_mig_instance_does_not_give_is_left_out(record_until):
    trace = record_until(levels, "mig")
    missing = {"gpu_utilization_percent", "gpu_memory_utilization_percent", "gpu_power_watts"}
    assert set(levels(trace)[0]) == set(FIRST_GPU) - missing


@pytest.mark.parametrize(("staged", "readings"), [("lost", 2), ("stall", 1)])
def test_levels_become_unknown_when_nvml_stops_giving_them(record_until, staged, readings):
    trace = record_until(lambda trace: None in power(trace), staged)
    assert power(trace) == [412.25] * readings + [None]
    assert trace.info["complete"]


@pytest.mark.parametrize(
    ("staged", "reason"), [("no_driver", "Driver Not Loaded"), ("other_gpus", "does not know")]
)
def test_the_trace_says_why_it_has_no_levels(record_until, staged, reason):
    trace = record_until(lambda trace: "nvml_failure" in str(trace.info), staged)
    assert reason in trace.property("nvml_failure")
    assert not levels(trace)
    assert "warning" not in trace.run.stderr


@pytest.mark.parametrize("staged", ["hang", "crash"])
def test_an_nvml_that_hangs_or_crashes_costs_nothing_else(tmp_path, staged):
    began = time.monotonic()
    path = tmp_path / "trace.data"
    arguments = ["record", "-o", path, "--linger", "100", SCENARIO, "long", 500]
    result = gpuperf(*arguments, env=environment() | with_nvml(staged))
    assert time.monotonic() - began < 50
    assert "warning" not in result.stderr
    Trace(path).assert_whole(kernels=201)


def test_the_levels_pass_to_the_next_process_when_their_holder_ends(tmp_path):
    script = f"{SCENARIO} long 600 & sleep 0.3; exec {SCENARIO} steady 0 1"
    running = Running(tmp_path, command=["sh", "-c", script], variables=with_nvml())

    def readings():
        events = gpuperf_json("script", running.path, "--filter", "kind=counter")["events"]
        return [(row["pid"], row["value"]) for row in events if row["name"] == "gpu_power_watts"]

    wait_for(lambda: (running.target, 412.25) in readings())
    running.finish()
    later = readings()[readings().index((running.target, 412.25)) :]
    assert {pid for pid, _ in later} == {running.target}


def test_no_nvml_starts_no_gauge(tmp_path):
    def children(*options):
        running = Running(tmp_path, "steady", options=options, variables=with_nvml())
        command = ["ps", "-o", "comm=", "--ppid", str(running.recorder.pid)]
        names = subprocess.check_output(command, encoding="utf-8").split()
        running.finish()
        return names

    assert "nvml-gauge" in children()
    assert "nvml-gauge" not in children("--no-nvml")


@pytest.mark.parametrize(
    ("staged", "works", "detail"),
    [("mig", True, "580.00.01; the first GPU gives 6 of 9"), ("no_driver", False, "Not Loaded")],
)
def test_doctor_tries_nvml(staged, works, detail):
    variables = environment("no_device") | with_nvml(staged)
    checks = gpuperf_json("doctor", env=variables, status=1)["checks"]
    (finding,) = [check for check in checks if check["check"] == "nvml"]
    assert (finding["works"], finding["required"]) == (works, False)
    assert detail in finding["detail"]
