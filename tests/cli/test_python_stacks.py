"""record -g in Python: this one, and those whose programs GPUPERF_PYTHONS lists."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT
from recording import IS_SANITIZED, record_command
from stack_reader import Stacks, line_of, place

SCRIPT = Path(__file__).parent / "programs" / "through_ctypes.py"
PYTHONS = [sys.executable, *os.environ.get("GPUPERF_PYTHONS", "").split()]

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="Python cannot load a sanitized library")


def lines(*markers):
    return [line_of(SCRIPT, f"# {marker}") for marker in markers]


@pytest.fixture(scope="module", params=PYTHONS)
def stacks(request, tmp_path_factory):
    trace = record_command(tmp_path_factory.mktemp("py"), [request.param, SCRIPT], options=["-g"])
    assert "warning" not in trace.run.stderr
    return Stacks(trace.path)


@pytest.mark.parametrize(
    ("call", "markers"),
    [
        ("cudaMalloc", ["allocate", "main"]),
        ("cudaDeviceSynchronize", ["generator", "consume", "main"]),
        ("cudaStreamSynchronize", ["callback", "sort", "main"]),
        ("cudaMemsetAsync", ["hook", "parse", "main"]),
        ("cudaMallocHost", ["constructor", "construct", "main"]),
        ("cudaFree", ["thread"]),
    ],
)
def test_a_call_has_exactly_the_users_lines_that_led_to_it(stacks, call, markers):
    found = {tuple(stacks.user_places(row)) for row in stacks.calls(call)}
    assert found == {tuple(lines(*markers))}


def test_one_function_called_from_two_lines_has_two_stacks(stacks):
    callers = [stacks.user_places(call)[1] for call in stacks.calls("cudaMemset")]
    assert callers == lines("first loop", "second loop") * 100


def test_a_name_outside_ascii_is_kept(stacks):
    frames = stacks.frames_of(stacks.calls("cudaMemset")[0])
    assert next(f["function"] for f in frames if f["language"] == "python") == "größe_设置"


def test_native_frames_lie_between_the_python_frames_that_they_join(stacks):
    frames = stacks.frames_of(stacks.calls("cudaStreamSynchronize")[0])
    names = [Path(f["module"]).name if f["module"] else place(f) for f in frames]
    inner, outer = (names.index(line) for line in lines("callback", "sort"))
    assert names[0].startswith(("libffi", "_ctypes"))
    assert "libc.so.6" in names[inner:outer]
    assert not [name for name in names[:-1] if name.startswith(("python", "libpython", "libcu"))]


def test_the_standard_library_is_shown_but_is_not_the_users(stacks):
    frames = stacks.frames_of(stacks.calls("cudaMemsetAsync")[0])
    assert {f["is_user"] for f in frames if "/json/" in (f["file"] or "")} == {0}


def test_new_code_at_the_address_of_freed_code_is_told_apart(stacks):
    assert stacks.sites("cudaFreeHost") == {f"made{line}.py:{line}": 1 for line in range(1, 51)}


@pytest.mark.parametrize("python", PYTHONS)
def test_the_layouts_are_those_of_the_versions_own_headers(python, tmp_path):
    query = "import sysconfig; print(sysconfig.get_path('include'))"
    headers = Path(subprocess.check_output([python, "-c", query], text=True).strip())
    if not (headers / "Python.h").exists():
        pytest.skip(f"{python} has no headers")
    source = SCRIPT.with_name("check_layout.c")
    folders = [f"-I{headers}", f"-I{ROOT}/record/collector"]
    subprocess.run(["cc", "-w", *folders, source, "-o", tmp_path / "check"], check=True)
    assert subprocess.check_output([tmp_path / "check"], text=True) == "checked\n"
