"""A cut or damaged trace gives its good chunks and a warning, or a clear refusal.

tests/unit/test_damage.c tries every byte and bit; these tests check what the user is told.
"""

import json
import struct
from typing import NamedTuple

import pytest
from harness import FIXTURES, gpuperf

WHOLE = (FIXTURES / "frozen" / "version-1.gpuperf").read_bytes()
KERNEL = 13


class Chunk(NamedTuple):
    kind: int
    rows: int
    start: int
    end: int


def list_chunks():
    """Walks the file as docs/format.md describes it."""
    at = 32
    while WHOLE[at : at + 4] == b"\xc7gpc":
        kind, _columns, _process, rows, _untimed, size = struct.unpack_from(
            "<HHIIII", WHOLE, at + 4
        )
        yield Chunk(kind, rows, at, at + 72 + size)
        at += 72 + size


CHUNKS = list(list_chunks())
FIRST_KERNELS, LAST_KERNELS = (chunk for chunk in CHUNKS if chunk.kind == KERNEL)


def flipped(at):
    return WHOLE[:at] + bytes([WHOLE[at] ^ 0x10]) + WHOLE[at + 1 :]


@pytest.fixture
def run_on(tmp_path):
    def run(content, *arguments, status=0):
        path = tmp_path / "harmed.gpuperf"
        path.write_bytes(content)
        return gpuperf(*arguments, "-i", path, status=status, errors="replace")

    return run


def kernel_totals(run_on, content):
    result = run_on(content, "report", "--sort", "kernel", "--format", "json")
    assert "harmed.gpuperf" in result.stderr
    return {row["kernel"]: row["total_ns"] for row in json.loads(result.stdout)["rows"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (WHOLE[:20], "cut short"), (flipped(17), "damaged header")],
    ids=["empty", "cut", "flipped"],
)
def test_a_file_with_no_whole_header_is_refused(run_on, content, cause):
    result = run_on(content, "report", status=1)
    assert "harmed.gpuperf" in result.stderr
    assert cause in result.stderr
    assert result.stdout == ""


def test_a_cut_file_counts_the_chunks_before_the_cut(run_on):
    for size in [chunk.end - short for chunk in CHUNKS for short in (0, 1)]:
        result = run_on(WHOLE[:size], "info", "--format", "json")
        kept = sum(chunk.rows for chunk in CHUNKS if chunk.kind == KERNEL and chunk.end <= size)
        assert json.loads(result.stdout)["counts"]["kernel"] == kept
        assert json.loads(result.stdout)["complete"] is False
        assert "harmed.gpuperf" in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        flipped(LAST_KERNELS.start + 12),
        flipped(LAST_KERNELS.end - 1),
        WHOLE[: LAST_KERNELS.start] + WHOLE[LAST_KERNELS.end :],
    ],
    ids=["header", "body", "removed"],
)
def test_a_damaged_chunk_is_left_out_with_a_warning(run_on, content):
    assert kernel_totals(run_on, content) == {"gemm(float*)": 30_001, "relu(float*)": 7_000}
    info = json.loads(run_on(content, "info", "--format", "json").stdout)
    assert info["counts"]["kernel"] == FIRST_KERNELS.rows


def test_a_damaged_index_loses_no_row(run_on):
    content = flipped(CHUNKS[-1].end - 1)
    assert kernel_totals(run_on, content) == {"gemm(float*)": 80_003, "relu(float*)": 16_000}


def test_info_notices_damage_in_any_chunk(run_on):
    for chunk in CHUNKS:
        assert "harmed.gpuperf" in run_on(flipped(chunk.end - 1), "info").stderr, chunk


def test_an_export_is_valid_json_whichever_chunk_is_damaged(run_on):
    for chunk in CHUNKS:
        events = json.loads(run_on(flipped(chunk.end - 1), "export", "--chrome", "-").stdout)
        assert events["traceEvents"], chunk
