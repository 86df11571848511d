"""record -g and --pytorch on real programs and a real GPU. tests/gpu/run runs these."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

if os.environ.get("GPUPERF_REAL_GPU") != "1":
    pytest.skip("these need a GPU: use tests/gpu/run", allow_module_level=True)

from common import NVCC
from harness import GPUPERF, gpuperf_json
from runs import SOURCES
from stack_reader import Stacks, line_of

CUDA = SOURCES / "stacks_cuda.cu"
TORCH = SOURCES / "stacks_torch.py"

# Each run's options for gpuperf, and then its script, or its options for nvcc.
RUNS = {
    "cuda-optimized": (["-g"], ["-O2", "-g"]),
    "cuda-debug": (["-g"], ["-g"]),
    "cuda-no-lines": (["-g"], ["-O2"]),
    "torch": (["-g"], TORCH),
    "torch-operators": (["-g", "--pytorch"], TORCH),
    "torch-no-stacks": ([], TORCH),
    "torch-own-profiler": (["--pytorch"], SOURCES / "with_profiler.py"),
    "triton": (["-g"], SOURCES / "with_triton.py"),
    "jax": (["-g"], SOURCES / "with_jax.py"),
}


def record(name):
    options, program = RUNS[name]
    stem = Path(os.environ["GPUPERF_RESULTS"]) / f"stacks-{name}"
    command = [sys.executable, program]
    if isinstance(program, list):
        subprocess.run([NVCC, "-arch=native", *program, CUDA, "-o", stem], check=True)
        command = [stem]
    trace, log = stem.with_suffix(".data"), stem.with_suffix(".log")
    with log.open("w") as output:
        words = [GPUPERF, "record", *options, "-o", trace, "--", *command]
        variables = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        run = subprocess.run(
            words, stdout=output, stderr=output, env=variables, timeout=120, check=False
        )
    assert run.returncode == 0, log.read_text()[-1500:]
    return trace


@pytest.fixture(scope="module")
def trace_of():
    with ThreadPoolExecutor(len(RUNS)) as pool:
        runs = {name: pool.submit(record, name) for name in RUNS}
    return lambda name: runs[name].result()


def values(trace, key, kernel):
    """The key's values for the kernels whose names hold that word."""
    rows = gpuperf_json("report", "--sort", f"kernel,{key}", trace)["rows"]
    return {row[key] for row in rows if kernel in (row["kernel"] or "")}


@pytest.mark.parametrize("name", ["cuda-optimized", "cuda-debug"])
def test_each_kernel_is_charged_to_the_line_of_its_launch(trace_of, name):
    for word in ("fill", "scale", "halve", "captured", "added", "reduce"):
        assert values(trace_of(name), "caller", word) == {line_of(CUDA, f"// {word}")}


@pytest.mark.parametrize("name", ["cuda-optimized", "cuda-debug"])
def test_waits_and_copies_have_their_lines(trace_of, name):
    stacks = Stacks(trace_of(name))
    assert stacks.sites("cudaDeviceSynchronize") == {line_of(CUDA, "// wait"): 20}
    assert stacks.sites("cudaMemcpy") == {line_of(CUDA, "// copy"): 1}
    assert line_of(CUDA, "// allocate") in stacks.sites("cudaMalloc")


def test_without_debug_information_a_launch_has_its_function(trace_of):
    sites = Stacks(trace_of("cuda-no-lines")).sites("cudaLaunchKernel")
    assert sites["demo::step(float*)"] == 40
    assert set(sites) == {"demo::step(float*)", "replay(float*)", "main"}


@pytest.mark.parametrize("name", ["torch", "torch-operators"])
def test_pytorchs_kernels_and_waits_have_the_scripts_lines(trace_of, name):
    trace = trace_of(name)
    assert values(trace, "caller", "tanh_kernel") == {line_of(TORCH, "# tanh")}
    assert values(trace, "caller", "cos_kernel") == {line_of(TORCH, "# cos")}
    stacks = Stacks(trace)
    assert stacks.sites("cudaStreamSynchronize")[line_of(TORCH, "# item")] == 10
    assert {f["file"] for f in stacks.frames.values() if f["is_user"]} == {str(TORCH)}


def test_a_backward_kernel_is_charged_to_its_forward_line(trace_of):
    trace = trace_of("torch-operators")
    assert values(trace, "caller", "tanh_backward") == {line_of(TORCH, "# tanh")}
    ranges = {(row["source"], row["name"]) for row in Stacks(trace).table("range")}
    assert {("module", "Net.first"), ("operator", "aten::tanh")} <= ranges


def test_without_operators_a_backward_kernel_is_charged_to_the_call_of_backward(trace_of):
    assert values(trace_of("torch"), "caller", "tanh_backward") == {line_of(TORCH, "# backward")}


def test_a_replayed_node_has_the_range_it_was_captured_in_without_stacks(trace_of):
    assert values(trace_of("torch-no-stacks"), "range", "cos_kernel") == {"captured"}


def test_a_program_may_still_start_pytorchs_profiler(trace_of):
    assert values(trace_of("torch-own-profiler"), "stream", "neg_kernel")


def test_tritons_launches_have_the_scripts_lines(trace_of):
    script = RUNS["triton"][1]
    expected = {line_of(script, f"{grid}](data, BLOCK)") for grid in ("(1,)", "BLOCK,)")}
    assert values(trace_of("triton"), "caller", "increment") == expected


def test_jaxs_launches_have_the_scripts_line(trace_of):
    line = line_of(RUNS["jax"][1], "= increment(data)")
    assert values(trace_of("jax"), "caller", "add") == {line}
