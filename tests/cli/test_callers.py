"""Reports and exports by call stack."""

import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from clients import require
from harness import PUBLIC_TRACES, ROOT, gpuperf, gpuperf_json
from made_run import US, Run
from recording import record

MIB = 1 << 20


@pytest.fixture
def trace(tmp_path):
    run = Run()
    with run.within("train.py(3): main", "python_function"):
        run.now += 1
        with run.within("model.py(20): forward", "python_function"):
            run.launch("gemm", 300)
            run.launch("odd;name\n", 100)
        run.launch("gemm", 50)
    return run.save(tmp_path / "run.json")


def test_caller_groups_and_filters_by_the_users_innermost_frame(trace):
    rows = gpuperf_json("report", "--sort", "caller", trace)["rows"]
    assert [(row["caller"], row["total_ns"]) for row in rows] == [
        ("model.py:20", 400 * US),
        ("train.py:3", 50 * US),
    ]
    rows = gpuperf_json("report", "--sort", "kernel", "--filter", "caller=train.*", trace)["rows"]
    assert [(row["kernel"], row["total_ns"]) for row in rows] == [("gemm", 50 * US)]


def tree(trace, option):
    rows = gpuperf_json("report", option, trace)["rows"]
    return [(row["parent"], row["function"], row["total_ns"] // US) for row in rows]


def test_the_tree_goes_down_from_main_or_up_from_each_kernel(trace):
    assert tree(trace, "--tree") == [
        (None, "main", 450),
        (0, "forward", 400),
        (1, "gemm", 300),
        (1, "odd;name\n", 100),
        (0, "gemm", 50),
    ]
    assert tree(trace, "--bottom-up")[:4] == [
        (None, "gemm", 350),
        (0, "forward", 300),
        (1, "main", 300),
        (0, "main", 50),
    ]
    text = gpuperf("report", "--tree", trace).stdout
    assert re.search(r"88\.9% +400 us +2 +\+ forward \(model\.py:20\)", text)


def test_a_table_shows_a_recursive_call_once_and_a_lambda_by_its_whole_name(tmp_path):
    run = Run()
    with ExitStack() as frames:
        for name in ["a.py(1): descend"] * 5 + ["a.py(9): operator()"]:
            frames.enter_context(run.within(name, "python_function"))
            run.now += 1
        run.launch("gemm", 300)
    path = run.save(tmp_path / "run.json")
    text = gpuperf("report", "--tree", path).stdout
    assert text.count("descend") == 1 and "operator() (a.py:9)" in text
    assert len(tree(path, "--tree")) == 7


def test_folded_stacks_are_weighed_by_gpu_time_and_names_cannot_split_them(trace):
    assert gpuperf("export", "--folded", "-", trace).stdout.splitlines() == [
        "main (train.py:3);forward (model.py:20);gemm 300000",
        "main (train.py:3);forward (model.py:20);odd:name\\x0a 100000",
        "main (train.py:3);gemm 50000",
    ]


@pytest.mark.parametrize("name", ["gpu.pb", "gpu.pb.gz"])
def test_pprof_reads_the_profile(trace, tmp_path, name):
    require(shutil.which("go"), "Go")
    gpuperf("export", "--pprof", tmp_path / name, trace)
    command = ["go", "tool", "pprof", "-top", "-lines", "-unit=us", tmp_path / name]
    top = subprocess.run(command, check=True, capture_output=True, text=True)
    assert "Type: gpu" in top.stdout and "of 450us total" in top.stdout
    assert re.search(r"350us .* gemm", top.stdout)
    assert re.search(r" 400us +88\.89% +forward model\.py:20", top.stdout)


def test_recorded_stacks_name_the_lines_that_copied_and_allocated(tmp_path):
    recorded = record(tmp_path, "basic", options=["-g"])
    source = (ROOT / "tests" / "scenarios" / "work.c").read_text().splitlines()

    def code_at(site):
        file, line = site.split(":")
        assert file == "work.c"
        return source[int(line) - 1]

    copies = recorded.report("caller,memcpy")
    assert len(copies) == 5 and all("cudaMemcpy" in code_at(row["caller"]) for row in copies)
    memory = gpuperf_json("report", "--sort", "allocation", recorded.path)
    assert (memory["peak_bytes"], memory["never_freed_bytes"]) == (2 * MIB, 0)
    assert ["cudaMalloc(" in code_at(row["allocation"]) for row in memory["rows"]] == [True, True]


def test_a_trace_with_no_stacks_says_how_to_get_them(tmp_path):
    path = record(tmp_path, "basic").path
    for command in ("report --sort caller", "report --tree", "export --folded -"):
        assert "record -g" in gpuperf(*command.split(), path).stderr


def test_two_kinds_of_report_at_once_are_refused(trace):
    assert "choose one" in gpuperf("report", "--tree", "--outliers", trace, status=2).stderr


@pytest.mark.skipif(not PUBLIC_TRACES.exists(), reason=f"{PUBLIC_TRACES} is absent")
def test_a_real_backward_pass_is_charged_to_forward_operators():
    path = PUBLIC_TRACES / "kineto-2021jun-resnet50.json.gz"
    report = gpuperf_json("report", "--sort", "caller,operator", path)
    backward = [row for row in report["rows"] if "convolution_backward" in (row["operator"] or "")]
    assert backward and {row["caller"] for row in backward} == {"aten::conv2d"}
    assert gpuperf_json("report", "--tree", path)["total_ns"] == report["total_ns"]
