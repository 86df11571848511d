"""Old traces keep their figures, and later ones lose only what this version does not know.

tests/fixtures/frozen/write_frozen.c lists the rows that these figures come from.
"""

import pytest
from harness import FIXTURES, gpuperf, gpuperf_json

VERSION_1 = FIXTURES / "frozen" / "version-1.gpuperf"
LATER_VERSION = FIXTURES / "frozen" / "later-version.gpuperf"
both_versions = pytest.mark.parametrize("trace", [VERSION_1, LATER_VERSION], ids=lambda p: p.stem)


def totals(trace, *keys):
    rows = gpuperf_json("report", trace, "--sort", ",".join(keys))["rows"]
    return {tuple(row[key] for key in keys): (row["calls"], row["total_ns"]) for row in rows}


@both_versions
def test_counts_are_as_written(trace):
    info = gpuperf_json("info", trace)
    counts = {"kernel": 5, "memcpy": 1, "memset": 1, "api": 7, "range": 1}
    assert {kind: info["counts"][kind] for kind in counts} == counts
    assert (info["lost"], info["untimed"], info["uncorrelated"]) == (3, 1, 1)
    assert info["complete"] is False


@both_versions
def test_kernels_keep_their_times_and_ranges(trace):
    assert totals(trace, "range", "kernel") == {
        ("step", "gemm(float*)"): (1, 30_001),
        ("step", "relu(float*)"): (1, 7_000),
        (None, "gemm(float*)"): (1, 50_002),
        (None, "relu(float*)"): (2, 9_000),
    }


@both_versions
def test_the_first_row_of_every_kind_keeps_its_time_and_name(trace):
    first_rows = {}
    for row in gpuperf_json("script", trace)["events"]:
        first_rows.setdefault(row["kind"], (row["start_ns"], row["name"]))
    assert first_rows == {
        "mark": (10_000, "ready"),
        "allocation": (20_000, "allocate"),
        "overhead": (30_000, "module loading"),
        "migration": (40_000, "HtoD"),
        "counter": (50_000, "threads"),
        "api": (100_000, "cudaMemcpyAsync"),
        "memcpy": (110_000, "Memcpy HtoD (Pinned -> Device)"),
        "memset": (210_000, "Memset (Device)"),
        "range": (250_000, "step"),
        "kernel": (310_000, "gemm(float*)"),
        "wait": (800_000, "Stream Sync"),
        "graph": (850_000, "graph 1"),
        "callback": (870_000, "on_done"),
    }


def test_unknown_fields_change_no_row():
    assert gpuperf_json("script", LATER_VERSION) == gpuperf_json("script", VERSION_1)


def test_rows_of_an_unknown_kind_are_mentioned():
    assert "newer gpuperf" in gpuperf("info", LATER_VERSION).stderr
    assert "newer gpuperf" not in gpuperf("info", VERSION_1).stderr


def test_two_versions_read_as_one_trace():
    rows = gpuperf_json("report", VERSION_1, LATER_VERSION, "--sort", "kernel")["rows"]
    assert [(row["kernel"], row["calls"], row["total_ns"]) for row in rows] == [
        ("gemm(float*)", 4, 160_006),
        ("relu(float*)", 6, 32_000),
    ]
