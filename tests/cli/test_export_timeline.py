"""export --chrome and --perfetto, as Perfetto and Holistic Trace Analysis read them."""

import gzip
from collections import Counter

import pytest
from clients import NAMES, awkward_trace, client, generated_trace, perfetto, strict_json
from harness import PUBLIC_TRACES, gpuperf, gpuperf_json

both_formats = pytest.mark.parametrize("option", ["--chrome", "--perfetto"])

TOTALS = ("category, count(*), sum(dur)", "from slice group by category")
ARROWS = "from flow join slice a on a.id = slice_out join slice b on b.id = slice_in"
# Slices that stick out of the one that Perfetto took for their parent, or overlap a sibling.
MISNESTED = (
    "name, ts",
    "from (select s.name, s.ts, s.dur, p.ts + p.dur as parent_end, lead(s.ts) over "
    "(partition by s.track_id, s.depth order by s.ts, s.dur) as next_start "
    "from slice s left join slice p on p.id = s.parent_id) "
    "where dur < 0 or ts + dur > parent_end or ts + dur > next_start",
)


def correlation(table):
    return (
        f"coalesce(extract_arg({table}.arg_set_id, 'args.correlation'), "
        f"extract_arg({table}.arg_set_id, 'debug.correlation'))"
    )


def export(option, trace, *arguments):
    path = trace.with_suffix(".out")
    gpuperf("export", option, path, trace, *arguments)
    return path


@both_formats
def test_every_kind_is_drawn_and_each_piece_of_work_has_an_arrow_from_its_call(tmp_path, option):
    totals, arrows, ranges, counters, misnested = perfetto(
        export(option, awkward_trace(tmp_path, "small")),
        TOTALS,
        ("a.name, b.name", ARROWS + " order by b.ts"),
        (
            "name, ts, dur, depth",
            "from slice where category = 'gpu_user_annotation' order by ts, depth",
        ),
        ("ts, value", "from counter"),
        MISNESTED,
    )
    assert totals == [
        ["allocation", 1, 0],
        ["cuda_callback", 1, 1000],
        ["cuda_driver", 1, 3000],
        ["cuda_runtime", 9, 8000],
        ["cuda_sync", 1, 0],
        ["gpu_graph", 1, 3000],
        ["gpu_memcpy", 1, 2000],
        ["gpu_memset", 1, 1000],
        ["gpu_user_annotation", 3, 24000],
        ["kernel", 6, 16000],
        ["mark", 1, 0],
        ["migration", 1, 1000],
        ["overhead", 1, 500],
        ["user_annotation", 2, 13000],
    ]
    assert arrows == [
        ["cudaLaunchKernel", "first"],
        ["cudaGraphLaunch", "node a"],
        ["cudaGraphLaunch", "node b"],
        ["cudaGraphLaunch", "node c"],
        ["cuLaunchKernel", "straddler"],
        ["cudaMemcpyAsync", "Memcpy HtoD (Pinned -> Device)"],
        ["cudaMemsetAsync", "Memset (Device)"],
        ["cudaGraphLaunch", "graph 2"],
        ["cudaLaunchHostFunc", "on_done"],
    ]
    # The last is around "node b", which needed a lane of its own.
    assert ranges == [
        ["outer", 20000, 15000, 0],
        ["inner", 20000, 5000, 1],
        ["outer", 27000, 4000, 0],
    ]
    assert counters == [[85000, 3]]
    assert misnested == []


@both_formats
@pytest.mark.parametrize("selection", [[], ["--time", "500us,900us"]])
def test_tangled_slices_nest_and_keep_their_arrows(tmp_path, option, selection):
    trace = awkward_trace(tmp_path, "tangled")
    totals, arrows, pids, misnested = perfetto(
        export(option, trace, *selection),
        TOTALS,
        (f"a.category, {correlation('a')}, b.category, {correlation('b')}", ARROWS),
        ("pid", "from process where name glob 'worker*'"),
        MISNESTED,
    )
    events = gpuperf_json("script", trace, *selection)["events"]
    for kind, category in [("kernel",) * 2, ("api", "cuda_runtime"), ("range", "user_annotation")]:
        durations = [event["duration_ns"] for event in events if event["kind"] == kind]
        assert [category, len(durations), sum(durations)] in totals
    calls = {(each["process"], each["correlation"]) for each in events if each["kind"] == "api"}
    assert Counter(map(tuple, arrows)) == Counter(
        ("cuda_runtime", each["correlation"], "kernel", each["correlation"])
        for each in events
        if each["kind"] == "kernel" and (each["process"], each["correlation"]) in calls
    )
    assert len(pids) == 2
    assert misnested == []


@both_formats
def test_perfetto_finds_the_generators_counts_and_totals(tmp_path, option):
    trace, truth = generated_trace(tmp_path, 8000, processes=2)
    totals, arrows = perfetto(export(option, trace), TOTALS, ("count(*)", "from flow"))
    found = {category: (count, total) for category, count, total in totals}
    work = {"kernel": "kernel", "memcpy": "gpu_memcpy", "memset": "gpu_memset"}
    for kind, category in {**work, "range": "user_annotation"}.items():
        count = truth["counts"][kind]
        # This version truncates JSON's microseconds to nanoseconds after a trip through a double.
        slack = count if option == "--chrome" else 0
        assert found[category] == (count, pytest.approx(truth["total_ns"][kind], abs=slack, rel=0))
    assert arrows == [[sum(truth["counts"][kind] for kind in work)]]


@both_formats
def test_hostile_names_reach_perfetto(tmp_path, option):
    (names,) = perfetto(
        export(option, awkward_trace(tmp_path, "names")),
        ("hex(name)", "from slice where category = 'kernel' order by ts"),
    )
    names = [bytes.fromhex(name).decode().replace("[No name]", "") for (name,) in names]
    assert names == [*NAMES[:-1], "(unnamed)"]


@both_formats
def test_an_empty_selection_is_a_valid_trace(tmp_path, option):
    path = export(option, awkward_trace(tmp_path, "small"), "--filter", "kernel=none")
    assert perfetto(path, TOTALS) == [[]]


def test_a_kernel_has_torch_profilers_arguments(tmp_path):
    document = strict_json(export("--chrome", awkward_trace(tmp_path, "small")).read_bytes())
    assert document["baseTimeNanoseconds"] == 1_700_000_000_000_000_000
    (device,) = document["deviceProperties"]
    assert (device["name"], device["id"], device["numSms"]) == ("Model", 0, 4)
    (kernel,) = (event for event in document["traceEvents"] if event["name"] == "first")
    assert (kernel["ts"], kernel["dur"]) == (20, 5)
    assert kernel["args"] == {
        **{"device": 0, "context": 1, "stream": 7, "correlation": 1, "process": 100},
        **{"grid": [8, 2, 1], "block": [64, 1, 1], "registers per thread": 32},
        **{"shared memory": 1024, "blocks per SM": 4, "warps per SM": 8},
        "est. achieved occupancy %": 12.5,
    }


def test_only_sound_arguments_are_spliced_into_the_json(tmp_path):
    document = strict_json(export("--chrome", awkward_trace(tmp_path, "names")).read_bytes())
    arguments = [event["args"] for event in document["traceEvents"] if event.get("cat") == NAMES[0]]
    domain = {"domain": NAMES[2]}
    assert arguments[:4] == [
        {**domain, "Group size": 2},
        domain,
        {**domain, "arguments": '{"cut":'},
        {**domain, "arguments": '{"a":"\\xff"}'},
    ]


def test_what_cannot_be_drawn_is_counted(tmp_path):
    warnings = gpuperf("export", "--chrome", "-", awkward_trace(tmp_path, "small")).stderr
    assert "left off the timeline: 1;" in warnings
    assert "a start but no end: 1\n" in warnings
    assert "no timed launch call comes before them: 1\n" in warnings


def test_a_trace_too_large_for_a_viewer_gets_a_warning(tmp_path):
    trace, _ = generated_trace(tmp_path, 510_000)
    assert "chrome://tracing" in gpuperf("export", "--chrome", "/dev/null", trace).stderr
    assert (
        "warning" not in gpuperf("export", "--chrome", "/dev/null", trace, "--time", ",1ms").stderr
    )


def test_gz_and_stdout_hold_the_same_json(tmp_path):
    trace = awkward_trace(tmp_path, "tangled")
    gpuperf("export", "--chrome", tmp_path / "trace.json.gz", trace)
    printed = gpuperf("export", "--chrome", "-", trace).stdout.encode()
    assert gzip.decompress((tmp_path / "trace.json.gz").read_bytes()) == printed
    assert strict_json(printed)["traceEvents"]


def test_hta_sees_both_ranks_and_ties_each_kernel_to_its_call(tmp_path):
    trace, truth = generated_trace(tmp_path, 8000, processes=2)
    folder = tmp_path / "ranks"
    folder.mkdir()
    gpuperf("export", "--chrome", folder / "rank{rank}.json.gz", trace)
    analysis = client("hta.trace_analysis").TraceAnalysis(trace_dir=str(folder))
    assert sorted(analysis.t.traces) == [0, 1]
    symbols = analysis.t.symbol_table.get_sym_id_map()
    kernels = [rows[rows["cat"] == symbols["kernel"]] for rows in analysis.t.traces.values()]
    assert sum(map(len, kernels)) == truth["counts"]["kernel"]
    assert all((rows["index_correlation"] > 0).all() for rows in kernels)
    # It rounds each start up and each end down to a microsecond.
    total_ns = 1000 * sum(rows["dur"].sum() for rows in kernels)
    assert 0 <= truth["total_ns"]["kernel"] - total_ns < 2000 * truth["counts"]["kernel"]
    breakdown = analysis.get_temporal_breakdown(visualize=False)
    assert list(breakdown["compute_time(us)"] > 0) == [True, True]


def test_hta_gives_the_same_breakdown_for_torch_profilers_trace_and_our_export_of_it(tmp_path):
    original = PUBLIC_TRACES / "hta-rank1of128.json.gz"
    if not original.exists():
        pytest.skip(f"{original} is absent")
    gpuperf("export", "--chrome", tmp_path / "export.json", original)
    theirs, ours = (
        client("hta.trace_analysis")
        .TraceAnalysis(trace_files={1: str(path)}, trace_dir=str(path.parent))
        .get_temporal_breakdown(visualize=False)
        .to_dict()
        for path in (original, tmp_path / "export.json")
    )
    assert ours == theirs
