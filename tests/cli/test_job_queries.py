"""The kernel summary of docs/jobs.md in DuckDB and in Spark, against what report gives."""

import os
import re
import sys

import pytest
from clients import client
from harness import ROOT, gpuperf_json
from made_job import Rank, play, save
from test_export_tables import export_parquet

MEMBERS = ("kernel", "calls", "total_ns", "rank_min_ns", "rank_max_ns", "worst_rank")


def documented(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/jobs.md").read_text(), re.S)[1]


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Exports a job to ./tables, and gives its report."""
    ranks = [Rank(compute=1000 + 70 * n, host=f"node{n}", drift=n * 1e-4) for n in (2, 0, 3, 1)]
    job = save(play(ranks), tmp_path / "run")
    export_parquet(job).rename(tmp_path / "tables")
    monkeypatch.chdir(tmp_path)
    rows = gpuperf_json("report", job, "--sort", "kernel")["rows"]
    return [tuple(row[member] for member in MEMBERS) for row in rows]


def test_duckdb_gives_what_report_does(tmp_path, expected):
    assert (tmp_path / "tables/kind=kernel/rank=3/part-0.parquet").exists()
    duckdb = client("duckdb").connect()
    assert duckdb.execute(documented("sql")).fetchall() == expected


@pytest.mark.skipif(not os.environ.get("GPUPERF_TEST_SPARK"), reason="set GPUPERF_TEST_SPARK=1")
def test_spark_gives_what_report_does(expected, monkeypatch):
    from pyspark.sql import SparkSession

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    with (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .getOrCreate() as spark
    ):
        names = {"spark": spark}
        exec(documented("python"), names)
        assert [tuple(row) for row in names["summary"].collect()] == expected
