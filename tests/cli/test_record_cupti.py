"""CUPTI missing, failing, of another version, or wanted by another tool."""

import re
import shutil

import pytest
from recording import FAKE, SCENARIO, fake_only, record, record_command

SUMMARY = ("lost", "untimed", "uncorrelated")


def test_a_missing_cupti_is_named_and_the_program_still_runs(tmp_path):
    trace = record(tmp_path, "basic", options=["--cupti", "/nowhere/libcupti.so"])
    assert "no GPU work was recorded" in trace.run.stderr
    assert "/nowhere/libcupti.so" in trace.run.stderr
    assert not trace.info["complete"]


def test_a_library_that_is_not_cupti_is_refused(tmp_path):
    trace = record(tmp_path, "basic", options=["--cupti", "libm.so.6"])
    assert re.search(r"libm.so.6 is not CUPTI 12.0 or later: it lacks cupti", trace.run.stderr)


@fake_only
@pytest.mark.parametrize(
    ("fake", "reason"),
    [
        ("old_driver", r"libcupti.so.13 \(API version 130001\) .* \(CUDA 11.8\): .*NOT_INITIAL"),
        ("no_driver", r"does not work with this driver"),
        ("subscribed", r"one tool at a time, and another had it first"),
    ],
)
def test_a_cupti_that_will_not_start_is_never_zero_kernels_and_success(tmp_path, fake, reason):
    trace = record(tmp_path, "basic", fake=fake)
    assert re.search(reason, trace.run.stderr)
    assert re.search(reason, trace.text("report"))
    assert not trace.info["complete"]


@fake_only
def test_a_fatal_error_in_cupti_keeps_what_came_before(tmp_path):
    trace = record(tmp_path, "launches", 1000, fake="fatal=500")
    assert "CUPTI stopped after a fatal error" in trace.run.stderr
    assert 0 < trace.info["counts"]["kernel"] <= 500
    assert not trace.info["complete"]


@pytest.mark.parametrize("pause_ms", [300, 600])
def test_a_takeover_keeps_earlier_work_and_marks_the_trace(tmp_path, pause_ms):
    trace = record(tmp_path, "takeover", pause_ms)
    assert trace.names("kernel")["empty"] == 100
    assert "took CUPTI over" in trace.run.stderr
    assert not trace.info["complete"]
    assert max(row["duration_ns"] or 0 for row in trace.events if "duration_ns" in row) < 10**10


@fake_only
def test_the_copy_that_the_program_has_loaded_is_the_one_used(tmp_path):
    own = shutil.copy(FAKE / "cupti12" / "libcupti.so.12", tmp_path)
    preload = ["env", "ASAN_OPTIONS=verify_asan_link_order=0", f"LD_PRELOAD={own}"]
    trace = record_command(tmp_path, [*preload, SCENARIO, "basic"])
    trace.assert_whole(kernels=10)
    assert (trace.property("cupti_path"), trace.property("cupti_version")) == (own, "22")


@fake_only
def test_of_two_loaded_copies_the_newer_is_used_and_nothing_comes_twice(tmp_path):
    copies = f"{FAKE}/cupti12/libcupti.so.12:{FAKE}/cupti13/libcupti.so.13"
    preload = [
        "env",
        "ASAN_OPTIONS=verify_asan_link_order=0:detect_odr_violation=0",
        f"LD_PRELOAD={copies}",
    ]
    trace = record_command(tmp_path, [*preload, SCENARIO, "basic"])
    trace.assert_whole(kernels=10)
    assert trace.property("cupti_version") == "130001"


@fake_only
@pytest.mark.parametrize("fake", ["newer", "shuffle", "first_id=4294966000,shuffle"])
def test_longer_records_any_order_and_wrapping_ids_give_the_same_result(tmp_path, fake):
    trace = record(tmp_path, "ranges", 3000, fake=fake)
    trace.assert_whole(kernels=3000)
    (row,) = trace.report("range,api,kernel")
    assert (row["range"], row["api"], row["calls"]) == ("step", "cudaLaunchKernel", 3000)
    ids = [row["correlation"] for row in trace.rows("kernel")]
    assert ids == sorted(ids)


@fake_only
@pytest.mark.parametrize(
    ("fake", "kernels", "lost", "untimed"),
    [
        ("zero_times=10", 1000, 0, 100),
        ("reversed_times=10", 1000, 0, 100),
        ("drop=10", 900, 100, 0),
        ("unknown_kind=10", 1000, 100, 0),
        ("null_name=10", 1000, 0, 0),
    ],
)
def test_bad_records_are_counted_and_kept_out_of_durations(tmp_path, fake, kernels, lost, untimed):
    trace = record(tmp_path, "launches", 1000, fake=fake)
    assert trace.info["counts"]["kernel"] == kernels
    assert [trace.info[key] for key in SUMMARY] == [lost, untimed, 0]
    assert {row["max_ns"] for row in trace.report("kernel")} == {640}


@fake_only
def test_a_new_major_version_gets_a_warning(tmp_path):
    assert "newer than any CUPTI" in record(tmp_path, "basic", fake="newer=140000").run.stderr


@fake_only
def test_unified_memory_that_cannot_be_traced_says_so(tmp_path):
    trace = record(tmp_path, "managed", fake="no_unified_memory", options=["--unified-memory"])
    assert "migration cannot be traced on this system" in trace.run.stderr


@fake_only
@pytest.mark.parametrize(("cupti", "loses"), [(13, True), (12, False)])
def test_a_buffer_is_refused_only_to_a_cupti_that_can_bear_it(tmp_path, cupti, loses):
    trace = record(tmp_path, "backlog", 20_000, cupti=cupti, options=["--buffer-size", "1M"])
    assert (trace.info["counts"]["kernel"] < 20_001) == loses
    assert (trace.info["lost"] > 0) == loses
