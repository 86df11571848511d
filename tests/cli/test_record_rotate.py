"""Rotated files: each stands alone, and a folder of them reads as one trace."""

import signal

import pytest
from harness import gpuperf
from recording import SCENARIO, Trace, fake_only, record, record_command, wait_for
from serving import MODEL_KERNELS, WEIGHT_BYTES, Server, assert_sound, decodes, part


def files(folder):
    return [Trace(path) for path in sorted(folder.glob("part-*.data"))]


@pytest.fixture(scope="module")
def rotated(tmp_path_factory):
    """A server that runs through several files, with one decode that is longer than a file."""
    server = Server(tmp_path_factory.mktemp("rotated"), "-g", "--rotate", "300ms", "--keep", "999")
    server.order("spike 700")
    count = len(files(server.path))
    wait_for(lambda: len(files(server.path)) >= max(count + 2, 4))
    return server.finish()


def test_the_folder_holds_every_row_once(rotated):
    count = int(rotated.run.stdout.split()[-1])
    rotated.assert_whole(kernels=count * MODEL_KERNELS + 1)
    assert decodes(rotated) == list(range(count))
    assert rotated.names("range") == {"decode": count, "capture": 1, "serve": 1}
    assert rotated.names("api")["cudaGraphLaunch"] == count
    assert rotated.info["recorded_ns"] == rotated.info["duration_ns"]
    assert not rotated.info["blocked"]


def test_the_folder_has_one_of_each_process_stream_and_note(rotated):
    assert len(rotated.info["processes"]) == len(rotated.info["recordings"]) == 1
    assert len(rotated.report("stream")) == 1
    assert rotated.property("graphs") == "nodes"


def test_each_file_begins_where_the_one_before_ends(rotated):
    spans = [part(each) for each in files(rotated.path)]
    assert [span["number"] for span in spans] == list(range(1, len(spans) + 1))
    assert [span["start_ns"] for span in spans[1:]] == [span["end_ns"] for span in spans[:-1]]


def test_a_late_file_stands_alone(rotated):
    late = files(rotated.path)[-2]
    assert_sound(late)
    assert "capture_model" in gpuperf("export", "--folded", "-", late.path).stdout
    assert [row["peak_bytes"] for row in late.report("allocation")] == [WEIGHT_BYTES]
    assert late.rows("range", name="serve", unfinished=1)


def test_merging_files_keeps_what_they_carry_uncounted(rotated, tmp_path):
    late = [each.path for each in files(rotated.path)[-2:]]
    merged = Trace(tmp_path / "merged.data")
    gpuperf("import", *late, "-o", merged.path)
    assert_sound(merged)
    assert "cudaMalloc" not in merged.names("api")
    assert [row["peak_bytes"] for row in merged.report("allocation")] == [WEIGHT_BYTES]


def test_only_the_last_files_are_kept_and_they_outlive_the_recorder(tmp_path):
    server = Server(tmp_path, "--rotate", "100ms", "--keep", "3")

    def newest():
        return max((int(each.path.stem[5:]) for each in files(server.path)), default=0)

    at_start = newest()  # A real CUDA takes several files' time to start.
    wait_for(lambda: newest() >= at_start + 6)
    server.recorder.kill()
    trace = server.finish(status=-signal.SIGKILL)
    assert 3 <= len(files(trace.path)) <= 4
    assert not (trace.path / "part-000001.data").exists()
    numbers = decodes(trace)
    assert len(set(numbers)) == len(numbers) > 0
    assert not trace.info["complete"]


@fake_only
def test_files_are_cut_by_size_and_removed_to_stay_within_max_size(tmp_path):
    flood = [SCENARIO, "churn", "names", "1000000000"]
    server = Server(tmp_path, "--rotate", "64K", "--max-size", "128K", command=flood)
    wait_for(lambda: list(server.path.glob("part-00000[4-9].data")))
    server.recorder.terminate()
    trace = server.finish(status=-signal.SIGTERM)
    sizes = [each.path.stat().st_size for each in files(trace.path)]
    assert len(sizes) == 1 or sum(sizes) <= 128 << 10
    assert part(files(trace.path)[0])["number"] > 1


def test_an_earlier_run_is_moved_aside_but_not_by_a_mistyped_command(tmp_path):
    options = ["--rotate", "1h"]
    record(tmp_path, "launches", 5)
    record(tmp_path, "launches", 7, options=options)
    assert Trace(tmp_path / "trace.data.old").info["counts"]["kernel"] == 5
    (tmp_path / "trace.data" / ".mine").touch()
    record(tmp_path, "launches", 9, options=options).assert_whole(kernels=9)
    record_command(tmp_path, ["no-such-command"], options=options, status=127).assert_whole(
        kernels=9
    )
    names = sorted(path.name for path in (tmp_path / "trace.data").iterdir())
    assert names == [".mine", "part-000001.data", "part-000001.data.old"]


def test_a_folder_that_cannot_be_made_is_refused_before_the_command_runs(tmp_path):
    for output in (tmp_path / "absent" / "folder", "/dev/null"):
        result = gpuperf(
            "record", "--rotate=1s", "-o", output, "touch", tmp_path / "ran", status=125
        )
        assert str(output) in result.stderr
    assert not list(tmp_path.iterdir())
