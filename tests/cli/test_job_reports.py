"""A folder of ranks, read as one job."""

import json
import resource

import pytest
from harness import PUBLIC_TRACES, gpuperf, gpuperf_json
from made_job import ELEMENTS, Rank, play, save

MS = 1_000_000


def test_the_arguments_of_a_kernel_become_a_collective(tmp_path):
    job = save(play([Rank(), Rank()], steps=1), tmp_path)
    events = gpuperf_json("script", job / "rank1.json")["events"]
    (row,) = (event for event in events if event["kind"] == "collective")
    assert (row["name"], row["bytes"], row["ranks"]) == ("all_reduce", 4 * ELEMENTS, 2)
    assert (row["communicator"], row["library"], row["rank"]) == ("0", "nccl", 1)
    assert row["correlation"] == events[-1]["correlation"]


def uneven_job(tmp_path):
    ranks = [Rank(compute=1000 + 100 * (n * 3 % 4), host=f"node{n // 2}") for n in range(4)]
    return save(play(ranks, steps=10, jitter=0), tmp_path / "job")


def imported(job):
    folder = job.with_name("imported")
    folder.mkdir()
    for path in job.iterdir():
        gpuperf("import", path, "-o", folder / f"{path.stem}.data")
    return folder


def test_rank_and_host_combine_with_other_keys(tmp_path):
    job = uneven_job(tmp_path)
    only = ("--filter", "kernel=gemm")
    rows = gpuperf_json("report", job, "--sort", "rank,kernel", *only)["rows"]
    assert [(row["rank"], row["total_ns"] // MS) for row in rows] == [
        (1, 13),
        (2, 12),
        (3, 11),
        (0, 10),
    ]
    assert "worst_rank" not in rows[0]
    rows = gpuperf_json("report", job, "--sort", "host", *only, "--filter", "rank!=0")["rows"]
    assert [(row["host"], row["total_ns"] // MS) for row in rows] == [("node1", 23), ("node0", 13)]


def test_other_reports_show_the_spread_over_ranks_and_name_the_worst(tmp_path):
    job = uneven_job(tmp_path)
    gemm = gpuperf_json("report", job, "--sort", "kernel")["rows"][0]
    spread = [gemm[f"rank_{which}_ns"] // MS for which in ("min", "median", "max")]
    assert (spread, gemm["ranks"], gemm["worst_rank"]) == ([10, 11, 13], 4, 1)
    assert "worst" in gpuperf("report", job, "--sort", "kernel").stdout
    assert "worst" not in gpuperf("report", job / "rank0.json", "--sort", "kernel").stdout


def test_missing_cut_and_damaged_ranks_are_listed_and_the_rest_reported(tmp_path):
    job = imported(save(play([Rank() for _ in range(6)]), tmp_path / "job"))
    whole = (job / "rank1.data").read_bytes()
    (job / "rank1.data").write_bytes(whole[:-10])
    (job / "rank2.data").unlink()
    (job / "rank3.data").write_bytes(whole[:12])
    damaged = bytearray((job / "rank5.data").read_bytes())
    for at in range(len(damaged) - 1, 0, -40):  # Until the rows of some event are hit.
        damaged[at] ^= 0xFF
        (job / "rank5.data").write_bytes(damaged)
        damaged[at] ^= 0xFF
        if gpuperf_json("report", job / "rank5.data", "--sort", "kernel")["lost"]:
            break
    result = gpuperf("report", job, "--sort", "kernel", "--format", "json")
    report = json.loads(result.stdout)
    assert report["job"] == {
        "ranks": 4,
        "world_size": 6,
        "missing": [2, 3],
        "cut": [1],
        "damaged": [5],
    }
    assert report["rows"][0]["ranks"] >= 3
    assert "2 of 6 ranks are missing: 2-3" in result.stderr
    assert "rank3.data is cut short inside its header" in result.stderr


def test_a_job_may_have_more_ranks_than_files_can_be_open(tmp_path):
    job = imported(save(play([Rank() for _ in range(24)], steps=2), tmp_path / "job"))
    report = gpuperf_json(
        "report",
        job,
        "--sort",
        "kernel",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
    )
    assert report["complete"] and report["rows"][0]["calls"] == 48


def test_the_folder_of_a_rank_that_rotates_is_read_but_no_other(tmp_path):
    job = uneven_job(tmp_path)
    for number, folder in (1, "rank1"), (2, "earlier"):
        (job / folder).mkdir()
        (job / f"rank{number}.json").rename(job / folder / "part.json")
    assert gpuperf_json("report", job, "--sort", "kernel")["job"]["missing"] == [2]


def test_two_real_ranks_of_a_larger_job():
    paths = sorted(PUBLIC_TRACES.glob("hta-rank?of128.json.gz"))
    if not paths:
        pytest.skip(f"there are no traces in {PUBLIC_TRACES}")
    report = gpuperf_json("report", *paths, "--sort", "rank")
    assert report["job"]["missing"] == list(range(2, 128))
    for row in report["rows"]:
        alone = gpuperf_json("report", paths[row["rank"]], "--sort", "process")
        assert (row["calls"], row["total_ns"]) == (alone["calls"], alone["total_ns"])
