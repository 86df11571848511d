"""A folder of ranks, read as one job."""

from harness import gpuperf_json
from made_job import ELEMENTS, Rank, play, save


def test_the_arguments_of_a_kernel_become_a_collective(tmp_path):
    job = save(play([Rank(), Rank()], steps=1), tmp_path)
    events = gpuperf_json("script", job / "rank1.json")["events"]
    (row,) = (event for event in events if event["kind"] == "collective")
    assert (row["name"], row["bytes"], row["ranks"]) == ("all_reduce", 4 * ELEMENTS, 2)
    assert (row["communicator"], row["library"], row["rank"]) == ("0", "nccl", 1)
    assert row["correlation"] == events[-1]["correlation"]
