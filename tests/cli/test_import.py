"""What `gpuperf import` makes of each kind of source."""

import csv
import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import FIXTURES, PUBLIC_TRACES, gpuperf, gpuperf_json

SAMPLES = FIXTURES / "import"
KINETO = SAMPLES / "kineto.json"
public = pytest.mark.skipif(not PUBLIC_TRACES.is_dir(), reason=f"{PUBLIC_TRACES} is absent")


def rows(trace, kind, *fields):
    events = gpuperf_json("script", trace)["events"]
    return [tuple(event[field] for field in fields) for event in events if event["kind"] == kind]


def span(category, name, pid, ts, **args):
    times = {"ts": ts, "dur": 1}
    return {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": pid, **times, "args": args}


def write_events(path, events, **header):
    path.write_text(json.dumps({"traceEvents": events, **header}))
    return path


@pytest.fixture
def nsys(tmp_path):
    path = tmp_path / "report.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((SAMPLES / "nsys.sql").read_text())
    return path


def test_kernels_are_exact_demangled_and_joined_to_their_calls():
    assert rows(KINETO, "kernel", "name", "start_ns", "duration_ns", "pid", "api", "graph") == [
        ("gemm(float*, int)", 30_125, 100_007, 50, "cudaLaunchKernel", None),
        ("ncclDevKernel_AllReduce", 140_000, 200_000, 50, "cuLaunchKernelEx", 2),
    ]


def test_operators_frames_and_modules_are_ranges_with_their_source():
    assert rows(KINETO, "range", "name", "source", "external", "sequence") == [
        ("ProfilerStep#1", "annotation", 1, None),
        ("train.py(12): step", "python", None, None),
        ("nn.Module: Linear_0", "module", None, None),
        ("aten::mm", "operator", 2, 7),
    ]


def test_arguments_are_kept_without_serial_numbers():
    kept = rows(KINETO, "range", "arguments") + rows(KINETO, "kernel", "arguments")
    assert [json.loads(text) for (text,) in kept if text] == [
        {"Input Dims": [[2, 3], []]},
        {"Collective name": "allreduce", "In msg nelems": 1024},
    ]


def test_a_wait_on_an_event_also_gives_its_record():
    assert rows(KINETO, "wait", "name", "start_ns", "stream", "event", "tid") == [
        ("Event Record", 100_000, 7, 4, 50),
        ("Stream Wait Event", 102_000, 20, 4, 50),
    ]


def test_copies_and_memory_events_have_their_fields():
    assert rows(KINETO, "memcpy", "bytes", "direction", "source", "destination") == [
        (4, "DtoH", "Device", "Pageable")
    ]
    assert rows(KINETO, "allocation", "name", "bytes", "device") == [("free", 512, 1)]


def test_what_follows_the_events_still_describes_them():
    info = gpuperf_json("info", KINETO)
    assert info["recordings"][0]["date"] == "2024-05-23T00:15:22Z"
    assert [(gpu["device"], gpu["name"]) for gpu in info["devices"]] == [(1, "Sample GPU")]
    assert [(it["pid"], it["rank"], it["name"]) for it in info["processes"]] == [(50, 3, "python3")]
    assert (info["complete"], info["uncorrelated"]) == (True, 1)


def test_the_schema_of_2021_is_read():
    trace = SAMPLES / "kineto-2021.json"
    assert rows(trace, "kernel", "start_ns", "duration_ns", "stream", "api") == [
        (30_001, 0, 7, "cudaLaunchKernel")
    ]
    assert rows(trace, "range", "source") == [("annotation",), ("operator",)]


def test_another_tools_events_become_ranges_marks_and_counters():
    trace = SAMPLES / "chrome.json"
    assert rows(trace, "range", "name", "source", "duration_ns", "end_tid", "arguments") == [
        ("load", "io", 10_000, None, '{"bytes": 4096}'),
        ("Conv_0", "Kernel", 2_000, None, None),
        ("fetch", "net", 18_000, 4, None),
    ]
    assert rows(trace, "counter", "name", "value") == [("queue depth", 2.5)]
    assert rows(trace, "mark", "name", "tid") == [("tick", 3)]


def test_kernels_long_before_their_calls_still_join(tmp_path):
    kernels = [span("kernel", "k", 0, 9000 + i, correlation=i) for i in range(3000)]
    calls = [span("cuda_runtime", "cudaLaunchKernel", 7, i, correlation=i) for i in range(3000)]
    info = gpuperf_json("info", write_events(tmp_path / "t.json", kernels + calls))
    assert (info["uncorrelated"], [it["pid"] for it in info["processes"]]) == (0, [7])


def test_two_processes_in_one_file_keep_their_own_kernels(tmp_path):
    events = []
    for pid in (10, 20):
        events.append(span("kernel", f"of {pid}", 0, pid + 5, correlation=1))
        events.append(span("cuda_runtime", "cudaLaunchKernel", pid, pid, correlation=1))
        events += [span("cpu_op", "op", pid, pid)] * 10
    trace = write_events(tmp_path / "t.json", events)
    assert rows(trace, "kernel", "name", "pid") == [("of 10", 10), ("of 20", 20)]


def test_nsys_work_has_its_names_device_and_call(nsys):
    assert rows(nsys, "kernel", "name", "start_ns", "duration_ns", "device", "api", "tid") == [
        ("gemm(float*)", 300, 1001, 1, "cudaLaunchKernel", 101)
    ]
    assert rows(nsys, "memcpy", "name", "bytes") == [("Memcpy HtoD (Pinned -> Device)", 64)]
    assert rows(nsys, "migration", "name", "bytes") == [("HtoD", 4096)]
    assert rows(nsys, "graph", "graph", "duration_ns") == [(2, 100)]
    assert rows(nsys, "wait", "name", "stream", "event") == [("Stream Sync", 7, None)]
    assert rows(nsys, "allocation", "name", "bytes") == [("free", 256)]
    assert rows(nsys, "overhead", "name", "duration_ns") == [("Lazy Function Loading", 40)]


def test_nsys_ranges_have_their_domains_and_lose_pytorchs_serial_numbers(nsys):
    assert rows(nsys, "range", "name", "duration_ns", "domain", "payload", "sequence") == [
        ("registered", 2000, "solver", 0.5, None),
        ("aten::mm", 200, None, None, 5),
        ("never closed", 1000, None, None, None),
    ]
    assert rows(nsys, "mark", "name") == [("tick",)]


def test_nsys_tables_left_out_are_named_and_the_environment_is_not_kept(nsys):
    result = gpuperf("info", nsys, "--format", "json")
    assert "OSRT_API (2)" in result.stdout + result.stderr
    assert "hush" not in result.stdout
    assert json.loads(result.stdout)["recordings"][0]["host"] == "node7"


@pytest.mark.parametrize(
    ("line", "warnings", "is_complete"),
    [
        ("Number of incomplete CUPTI events dropped: 12.", 1, False),
        ("Number of incomplete CUPTI events dropped: 0.", 0, True),
        ("CUPTI dropped 7 records. Some CUPTI events might be missing.", 1, False),
        ("Not all CUDA events might have been collected.", 1, True),
        ("No NVTX events collected.", 0, True),
    ],
)
def test_a_loss_that_nsys_admits_is_passed_on_once(nsys, line, warnings, is_complete):
    with closing(sqlite3.connect(nsys)) as database, database:
        database.execute("CREATE TABLE DIAGNOSTIC_EVENT (text)")
        database.execute("INSERT INTO DIAGNOSTIC_EVENT VALUES (?1), (?1), (NULL)", [line])
    result = gpuperf("report", nsys, "--format", "json")
    assert result.stderr.count(line) == warnings
    assert json.loads(result.stdout)["complete"] == is_complete


def test_a_trace_that_kineto_gave_up_on_is_incomplete(tmp_path):
    log = ["WARNING:CuptiActivityApi.cpp:1] Exceeded max GPU buffer count (33 >= 33)\n"]
    trace = write_events(tmp_path / "trace.json", [span("cpu_op", "aten::mm", 7, 1)], WARNING=log)
    result = gpuperf("report", trace, "--format", "json")
    assert "Exceeded max GPU buffer count (33 >= 33)\n" in result.stderr
    assert not json.loads(result.stdout)["complete"]


def test_a_view_in_place_of_a_table_is_not_run(nsys):
    with closing(sqlite3.connect(nsys)) as database:
        database.executescript(
            "CREATE VIEW CUPTI_ACTIVITY_KIND_MEMSET AS SELECT 1 AS start, 2 AS end"
        )
    assert gpuperf_json("info", nsys)["counts"]["memset"] == 0


def test_a_cut_nsys_export_gives_the_tables_that_are_left(nsys):
    nsys.write_bytes(nsys.read_bytes()[: -2 * 4096])
    info = gpuperf_json("info", nsys)
    assert (info["complete"], info["counts"]["kernel"], info["counts"]["range"]) == (False, 1, 0)


def test_sources_merge_onto_one_timeline_by_wall_clock(tmp_path, nsys):
    native = tmp_path / "kineto.data"
    gpuperf("import", KINETO, "-o", native)
    epoch = write_events(tmp_path / "e.json", [span("kernel", "late", 0, 1716423322500500)])
    gpuperf("import", native, nsys, epoch, "-o", tmp_path / "all.data")
    assert rows(tmp_path / "all.data", "kernel", "name", "start_ns") == [
        ("gemm(float*)", 1_300),
        ("gemm(float*, int)", 30_125),
        ("ncclDevKernel_AllReduce", 140_000),
        ("late", 500_000),
    ]


def test_merging_a_source_with_no_wall_clock_warns(tmp_path):
    result = gpuperf("import", KINETO, SAMPLES / "chrome.json", "-o", tmp_path / "out")
    assert "1 of the 2 sources give no wall-clock time" in result.stderr


def test_our_own_export_of_several_processes_comes_back(tmp_path, nsys):
    merged, exported = tmp_path / "merged.data", tmp_path / "exported.json.gz"
    gpuperf("import", KINETO, shutil.copy(KINETO, tmp_path), nsys, "-o", merged)
    gpuperf("export", "--chrome", exported, merged)
    fields = "kind", "name", "start_ns", "duration_ns", "correlation", "api", "rank", "domain"

    def events_of(trace):
        events = gpuperf_json("script", trace)["events"]
        return sorted(repr([event.get(field) for field in fields]) for event in events)

    assert events_of(exported) == events_of(merged)
    bare = tmp_path / "bare.json"
    bare.write_text(json.dumps(json.loads(gzip.decompress(exported.read_bytes()))["traceEvents"]))
    assert events_of(bare) == events_of(merged)


def test_a_global_instant_makes_up_no_process_wherever_it_stands(tmp_path):
    instant = {"ph": "i", "s": "g", "name": "Record Window End", "pid": "", "tid": "", "ts": 9}
    trace = write_events(tmp_path / "trace.json", [instant, span("cpu_op", "aten::mm", 7, 1)])
    assert rows(trace, "mark", "name", "pid") == [("Record Window End", 7)]
    assert len(gpuperf_json("info", trace)["processes"]) == 1


def test_a_counter_may_use_the_name_of_a_kernels_argument(tmp_path):
    counter = {"ph": "C", "name": "jobs", "pid": 1, "ts": 1, "args": {"queued": 5}}
    trace = write_events(tmp_path / "trace.json", [counter])
    assert rows(trace, "counter", "name", "value") == [("jobs queued", 5)]


def expected_figures():
    if not PUBLIC_TRACES.is_dir():
        return []
    lines = (PUBLIC_TRACES / "expected.tsv").read_text().splitlines()
    return [pytest.param(row, id=row["trace"]) for row in csv.DictReader(lines, delimiter="\t")]


@public
@pytest.mark.parametrize("expected", expected_figures())
def test_a_public_trace_matches_to_the_nanosecond(tmp_path, expected):
    trace = tmp_path / "trace.data"
    gpuperf("import", PUBLIC_TRACES / expected.pop("trace"), "-o", trace)
    info = gpuperf_json("info", trace)
    table = gpuperf("script", trace, "--filter", "kind=[km]e[rm]*", "--format", "csv").stdout
    work = sorted(
        (int(row["start_ns"]), int(row["start_ns"]) + int(row["duration_ns"]))
        for row in csv.DictReader(table.splitlines())
    )
    busy_ns, reached = 0, work[0][0]
    for start, end in work:
        busy_ns += max(0, end - max(start, reached))
        reached = max(reached, end)
    kernels = gpuperf_json("report", "--sort", "kernel", trace)["rows"]
    assert info["complete"]
    assert {name: int(value) for name, value in expected.items()} == {
        **{kind: info["counts"][kind] for kind in ("kernel", "memcpy", "memset", "api")},
        "kernel_ns": sum(row["total_ns"] for row in kernels),
        "uncorrelated": info["uncorrelated"],
        "span_ns": reached - work[0][0],
        "busy_ns": busy_ns,
    }


@public
def test_a_public_nsys_export_matches_its_own_tables(tmp_path):
    source = PUBLIC_TRACES / "nsys-h100-2gpu.sqlite.gz"
    (tmp_path / "plain").write_bytes(gzip.decompress(source.read_bytes()))
    with closing(sqlite3.connect(tmp_path / "plain")) as database:
        [(uncorrelated,)] = database.execute(
            """SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL
               WHERE (globalPid >> 24, correlationId) NOT IN
               (SELECT globalTid >> 24, correlationId FROM CUPTI_ACTIVITY_KIND_RUNTIME)"""
        )
    info = gpuperf_json("info", source)
    kernels = gpuperf_json("report", "--sort=kernel", "--fields=+uncorrelated", source)["rows"]
    counts = {"kernel": 3442, "memcpy": 904, "memset": 22, "api": 5796, "range": 16782}
    assert (info["counts"], len(info["devices"])) == (counts, 2)
    assert sum(row["total_ns"] for row in kernels) == 44_829_522
    assert sum(row["uncorrelated"] for row in kernels) == uncorrelated
    assert (kernels[0]["calls"], kernels[0]["total_ns"]) == (248, 31_121_662)
