"""What a recording holds, on programs that end well."""

import pytest
from harness import gpuperf_json
from recording import MS, ON_GPU, fake_only, record

MIB = 1 << 20


@pytest.fixture(scope="module", params=[13] if ON_GPU else [13, 12])
def basic(request, tmp_path_factory):
    return record(tmp_path_factory.mktemp("basic"), "basic", cupti=request.param)


@pytest.fixture(scope="module")
def nvtx(tmp_path_factory):
    return record(tmp_path_factory.mktemp("nvtx"), "nvtx")


def named(trace, kind, part):
    return [row for row in trace.rows(kind) if part in row["name"]]


def test_every_kernel_is_timed_and_joined_to_its_call(basic):
    basic.assert_whole(kernels=10)
    assert {row["api"] for row in basic.rows("kernel")} == {
        "cudaLaunchKernel",
        "cudaLaunchKernelExC",
    }
    (spin,) = basic.rows("kernel", name="spin")
    assert spin["duration_ns"] == pytest.approx(2 * MS, rel=0.03)


def test_kernels_keep_their_demangled_names_and_shapes(basic):
    def shape(row, what):
        return [row[f"{what}_{axis}"] for axis in "xyz"]

    first, _ = named(basic, "kernel", "demo::scale<int>")
    assert (shape(first, "grid"), shape(first, "block")) == ([8, 4, 2], [32, 2, 1])
    assert shape(first, "cluster") == [None] * 3
    (tile,) = named(basic, "kernel", "demo::tile<1024>")
    assert shape(tile, "cluster") == [2, 1, 1]
    assert (tile["shared"], tile["dynamic_shared"]) == (5120, 1024)
    assert tile["registers"] > 0


def test_copies_and_sets_say_how_much_and_from_what_memory(basic):
    assert sorted((row["name"], row["bytes"]) for row in basic.rows("memcpy")) == [
        ("Memcpy DtoD (Device -> Device)", MIB),
        ("Memcpy DtoH (Device -> Pageable)", 4096),
        ("Memcpy DtoH (Device -> Pinned)", MIB),
        ("Memcpy HtoD (Pageable -> Device)", MIB),
        ("Memcpy HtoD (Pinned -> Device)", MIB),
    ]
    assert sorted(row["bytes"] for row in basic.rows("memset")) == [4096, MIB]


def test_every_allocation_has_its_free(basic):
    allocated = basic.rows("allocation", name="allocate", bytes=MIB)
    freed = basic.rows("allocation", name="free", bytes=MIB)
    assert sorted(row["memory"] for row in allocated) == ["Device", "Device", "Pinned"]
    assert {row["address"] for row in allocated} == {row["address"] for row in freed}


def test_waits_name_their_streams_and_events(basic):
    waits = {row["api"]: row for row in basic.rows("wait")}
    first = basic.rows("kernel", name="spin")[0]["stream"]
    second = basic.rows("kernel", name="empty")[0]["stream"]
    assert waits["cudaEventRecord"]["stream"] == first
    assert waits["cudaStreamWaitEvent"]["stream"] == second
    assert waits["cudaStreamWaitEvent"]["event"] == waits["cudaEventRecord"]["event"] == 1
    assert waits["cudaEventSynchronize"]["name"] == "Event Sync"
    assert waits["cudaStreamSynchronize"]["name"] == "Stream Sync"
    assert waits["cudaDeviceSynchronize"]["name"] == "Context Sync"


def test_getters_are_recorded_only_on_request(basic, tmp_path):
    assert "cudaGetDevice" not in basic.names("api")
    assert record(tmp_path, "basic", options=["--api", "all"]).names("api")["cudaGetDevice"] == 10


def test_the_summary_says_what_was_recorded_and_what_to_type(basic):
    assert "(10 kernels, 5 copies, " in basic.run.stderr
    assert "none lost" in basic.run.stderr
    assert f"gpuperf report -i {basic.path}" in basic.run.stderr


def test_each_launch_counts_once_and_a_failed_one_has_no_kernel(tmp_path):
    trace = record(tmp_path, "mixed")
    trace.assert_whole(kernels=6)
    launches = named(trace, "api", "Launch")
    assert sorted((row["name"], row["result"] != 0) for row in launches) == [
        *[("cuLaunchKernel", False)] * 2,
        ("cuLaunchKernel", True),
        ("cuLaunchKernelEx", False),
        *[("cudaLaunchKernel", False)] * 2,
        ("cudaLaunchKernel", True),
        ("cudaLaunchKernelExC", False),
    ]


def test_a_graph_replayed_a_thousand_times_gives_every_node(tmp_path):
    trace = record(tmp_path, "graph", 1000, 1000)
    trace.assert_whole(kernels=1_000_000)
    assert [(row["api"], row["calls"]) for row in trace.report("api,kernel")] == [
        ("cudaGraphLaunch", 1_000_000)
    ]


def test_whole_graphs_are_spans_and_not_kernels(tmp_path):
    trace = record(tmp_path, "graph", 1000, 1000, options=["--graphs", "whole"])
    trace.assert_whole(kernels=0)
    assert len(trace.rows("graph", api="cudaGraphLaunch")) == 1000


def test_overlapping_kernels_count_once_towards_busy_time(tmp_path):
    trace = record(tmp_path, "overlap", 50)
    spins = trace.rows("kernel", name="spin")
    union = max(s["start_ns"] + s["duration_ns"] for s in spins) - spins[0]["start_ns"]
    assert union < sum(s["duration_ns"] for s in spins)
    (device,) = gpuperf_json("report", trace.path)["devices"]
    assert device["busy_ns"] == union + trace.rows("kernel", name="empty")[0]["duration_ns"]
    (blocker,) = trace.rows("callback", name="scenario_blocking_function")
    assert blocker["duration_ns"] >= 50 * MS
    assert sum(trace.names("wait").values()) == len(named(trace, "api", "Synchronize"))


def test_hundreds_of_threads_keep_their_ids_and_names_within_the_buffer_limit(tmp_path):
    trace = record(tmp_path, "threads", 256, 10_000, options=["--buffer-size", "16M"])
    trace.assert_whole(kernels=12_560)
    threads = trace.report("thread,kernel")
    assert sum("worker-" in row["thread_label"] and row["calls"] == 10 for row in threads) == 256
    assert int(trace.property("peak_buffer_bytes")) <= 16 * MIB


def test_buffers_that_stay_nearly_empty_leave_room_for_more_threads(tmp_path):
    # Each burst earns its thread a larger buffer, which the spin then pins.
    record(tmp_path, "bursts", 100, options=["--buffer-size", "16M"]).assert_whole(kernels=5001)


def test_work_on_both_sides_of_a_reset_is_kept_on_streams_of_its_own(tmp_path):
    resets = 5 if ON_GPU else 100
    trace = record(tmp_path, "reset", resets)
    trace.assert_whole(kernels=10 * (resets + 1))
    assert [row["calls"] for row in trace.report("stream,kernel")] == [10] * (resets + 1)


def test_a_reloaded_module_does_not_confuse_names(tmp_path):
    assert record(tmp_path, "reload").names("kernel") == {"module_one": 3, "module_two": 5}


def test_huge_and_strange_names_arrive_whole(tmp_path):
    trace = record(tmp_path, "names")
    trace.assert_whole(kernels=10)
    assert trace.names("kernel")["x" * 100_000] == 1
    assert {"x" * 100_000, "=1+1", "%s%n", ""} <= trace.names("range").keys()


@fake_only
def test_a_peer_copy_names_both_devices(tmp_path):
    (copy,) = record(tmp_path, "peer").rows("memcpy")
    assert (copy["direction"], copy["source_device"], copy["destination_device"]) == ("PtoP", 0, 1)


def test_migrations_keep_bytes_and_faults_apart(tmp_path):
    trace = record(tmp_path, "managed", 4, options=["--unified-memory"])
    for direction in ("HtoD", "DtoH"):
        rows = trace.rows("migration", name=direction)
        assert sum(row["bytes"] for row in rows) >= 4 * 4096
        assert {row["faults"] for row in rows} == {None}
    faults = trace.rows("migration", name="CPU fault")
    assert {(row["faults"], row["bytes"], row["duration_ns"]) for row in faults} == {
        (1, None, None)
    }
    assert record(tmp_path, "managed").rows("migration") == []


def test_ranges_from_two_libraries_are_kept_from_before_cuda_starts(nvtx):
    nvtx.assert_whole(kernels=11)
    closed = {"before init", "plugin", "outer", "inner", "registered", "wide é世", "cross thread"}
    assert nvtx.names("range", unfinished=None).keys() == closed
    assert nvtx.names("range", unfinished=1).keys() == {"never ended", "left open"}
    assert nvtx.names("mark").keys() == {"plugin mark", "checkpoint", "loss"}
    assert "2 NVTX pops had no range to close" in nvtx.run.stderr


def test_ranges_keep_their_domain_category_and_payload(nvtx):
    (row,) = nvtx.rows("range", name="registered")
    assert (row["domain"], row["category"], row["payload"]) == ("library", "compute", 42)
    assert nvtx.rows("mark", name="loss")[0]["payload"] == 0.5
    assert "annotator" in nvtx.report("thread,kernel")[0]["thread_label"]


def test_kernels_belong_to_the_range_open_at_their_launch(nvtx):
    calls = {(row["range"], row["kernel"]): row["calls"] for row in nvtx.report("range,kernel")}
    inside = {name: count for (name, kernel), count in calls.items() if "scale" in (kernel or "")}
    assert inside == {"outer": 2, "inner": 3}


def test_every_callback_is_traced_up_to_and_past_a_fault(tmp_path):
    trace = record(tmp_path, "callbacks", 1000)
    assert trace.names("callback", unfinished=None) == {
        "scenario_runtime_callback": 251,
        "scenario_driver_callback": 250,
        "scenario_host_function": 500,
    }
    assert trace.names("callback", status=700) == {"scenario_runtime_callback": 1}
    assert trace.names("callback", unfinished=1) == {"scenario_host_function": 1}
    assert {row["status"] for row in trace.rows("callback", name="scenario_host_function")} == {
        None
    }
    ran = trace.rows("callback", unfinished=None)
    assert {row["stream"] for row in ran} == {trace.rows("kernel")[0]["stream"]}
    assert trace.rows("kernel")[0]["tid"] not in {row["tid"] for row in ran}
    assert "first host function" in trace.text("info")


def test_a_captured_host_function_is_traced_at_each_replay(tmp_path):
    trace = record(tmp_path, "graph-callback", 5)
    trace.assert_whole(kernels=10)
    assert trace.names("callback", unfinished=None) == {"scenario_host_function": 5}
