"""gpuperf doctor, on the fake CUDA and its staged failures, or on a GPU."""

import pytest
from harness import gpuperf, gpuperf_json
from recording import FAKE, IS_SANITIZED, environment, fake_only

FEATURES = ["kernels", "copies", "sets", "calls", "waits", "allocations", "nvtx", "callbacks"]
FEATURES += ["graph-nodes", "stacks", "whole-graphs", "unified-memory"]


@pytest.fixture(autouse=True)
def sanitizer_options(monkeypatch):
    # GCC 12's leak checker crashes on the thread-local storage of a library loaded by dlopen, and
    # a real driver maps memory where ASan would keep a gap.
    monkeypatch.setenv("ASAN_OPTIONS", "intercept_tls_get_addr=0:protect_shadow_gap=0")


def examine(fake="", cupti=13, status=0, **variables):
    found = gpuperf_json("doctor", env=environment(fake, cupti) | variables, status=status)
    assert found["can_record"] == (status == 0)
    return {finding["check"]: finding for finding in found["checks"]}


@pytest.mark.parametrize("cupti", [13, pytest.param(12, marks=fake_only)])
def test_a_sound_machine_has_every_feature_and_nothing_is_left_behind(tmp_path, cupti):
    findings = examine(cupti=cupti, TMPDIR=str(tmp_path))
    needed = ["driver", "gpu", "cupti", "tracing", "unpacking", *FEATURES]
    assert [findings[check] for check in needed if not findings[check]["works"]] == []
    assert f"libcupti.so.{cupti}" in findings["cupti"]["detail"]
    assert list(tmp_path.iterdir()) == []


@fake_only
@pytest.mark.parametrize(
    ("fake", "check", "detail", "remedy"),
    [
        ("no_device", "gpu", "CUDA_ERROR_NO_DEVICE", "CUDA_VISIBLE_DEVICES"),
        ("subscribed", "tracing", "another tool holds it", "outside nsys"),
        ("no_driver", "tracing", "cannot reach the driver", "container"),
        ("old_driver", "tracing", "the driver is too old", "Update the driver"),
    ],
)
def test_what_stops_recording_is_named_with_its_remedy(fake, check, detail, remedy):
    findings = examine(fake, status=1)
    assert findings[check]["works"] is False
    assert detail in findings[check]["detail"]
    assert remedy in findings[check]["remedy"]
    assert findings["kernels"]["works"] is None
    assert findings["kernels"]["detail"] == f"needs {check}"


@fake_only
def test_a_missing_cupti_is_named():
    findings = examine(status=1, GPUPERF_CUPTI="/nowhere/libcupti.so.13")
    assert findings["cupti"]["works"] is False
    assert "/nowhere/libcupti.so.13" in findings["cupti"]["detail"]
    assert findings["tracing"]["works"] is None


@fake_only
def test_a_driver_that_crashes_is_a_finding(tmp_path):
    # The loader maps a library that was cut short, and dies on touching the part that is missing.
    (tmp_path / "libcuda.so.1").write_bytes((FAKE / "libcuda.so.1").read_bytes()[:8192])
    findings = examine(status=1, LD_LIBRARY_PATH=str(tmp_path))
    assert findings["driver"]["works"] is False
    assert ("status" if IS_SANITIZED else "crashed: Bus error") in findings["driver"]["detail"]
    assert findings["gpu"]["detail"] == "needs driver"
    assert findings["unpacking"]["works"] is True


@fake_only
def test_one_missing_feature_leaves_the_others_working():
    findings = examine("no_unified_memory")
    assert [name for name in FEATURES if not findings[name]["works"]] == ["unified-memory"]


@fake_only
def test_kernels_with_no_times_do_not_count_as_recorded():
    assert examine("zero_times=1", status=1)["kernels"]["works"] is False


@fake_only
def test_the_table_ends_with_remedies_and_a_verdict():
    text = gpuperf("doctor", env=environment("no_device"), status=1).stdout
    assert "\ngpu: Check CUDA_VISIBLE_DEVICES" in text
    assert text.endswith("Recording does not work here. Reading traces does.\n")


def test_bench_gives_each_latency_with_and_without_recording():
    rows = gpuperf_json("doctor", "--bench", env=environment())["latencies"]
    assert [row["latency"] for row in rows] == ["launch", "sync", "callback"]
    # Even the fake takes 640 ns to run an empty kernel.
    assert all(min(row["bare_ns"], row["recorded_ns"]) >= 640 for row in rows[:2])
    assert min(rows[2]["bare_ns"], rows[2]["recorded_ns"]) > 0


@fake_only
@pytest.mark.parametrize(
    ("fake", "cause"),
    [("no_device", "CUDA_ERROR_NO_DEVICE"), ("subscribed", "could not be recorded")],
)
def test_bench_gives_no_figures_if_it_could_not_record(fake, cause):
    result = gpuperf("doctor", "--bench", env=environment(fake), status=1)
    assert result.stdout == ""
    assert cause in result.stderr
