"""report --tui, in tmux. Its screens and keys are those of top too."""

import json
import re
from pathlib import Path

import pytest
from harness import GPUPERF, gpuperf, gpuperf_json
from recording import record
from terminal import Terminal, in_order


@pytest.fixture(scope="module")
def basic(tmp_path_factory):
    return record(tmp_path_factory.mktemp("basic"), "basic", options=["-g"]).path


def browse(*arguments, **more):
    return Terminal([GPUPERF, "report", "--tui", *arguments], **more)


def test_the_overview_has_the_gpu_and_three_lists_and_q_restores_the_terminal(basic):
    with browse(basic) as terminal:
        screen = terminal.expect("q quit")
        assert in_order(
            screen, "GPU 0", "\nbusy", "Overview", "10 kernels", "5 copies", "API calls"
        )
        inverted = [line for line in terminal.text("-e").splitlines() if re.search(r"\b7m", line)]
        assert ["Overview" in inverted[0], "spin" in inverted[1], len(inverted)] == [True, True, 2]
        terminal.press("?")
        terminal.expect("Reverse the order", without=["10 kernels"])
        terminal.press("x", "q")
        terminal.expect("status 0, modes kept", without=["Overview"])


def test_rows_are_sorted_searched_and_filtered(basic):
    with browse(basic) as terminal:
        terminal.press("2")
        assert in_order(terminal.expect("by total", without=["5 copies"]), "spin", "tile")
        terminal.press("S")
        assert in_order(terminal.expect("by calls"), "empty", "scale<int>", "tile")
        terminal.press("r")
        assert in_order(terminal.expect("by calls, reversed"), "tile", "scale<int>", "empty")
        terminal.press("/", "SCAL", "Enter")
        terminal.expect("Only /SCAL", "2 of 5 rows", "scale<int>", without=["spin"])
        terminal.press("Escape")
        terminal.expect("spin", without=["Only"])
        terminal.press("/", "kernel!=empty", "Enter")
        terminal.expect("Only kernel!=empty", "7 kernels")
        terminal.press("/", "kernle=x", "Enter")
        terminal.expect("did you mean 'kernel'?", "No row matches")


def test_a_frame_is_not_sent_line_by_line(basic):
    def writes(pid):
        return int(re.search(r"syscw: (\d+)", Path(f"/proc/{pid}/io").read_text())[1])

    with browse(basic) as terminal:
        terminal.expect("5 copies")
        pid = terminal.processes()["gpuperf"]
        before = writes(pid)
        terminal.press("2")
        terminal.expect("tile", without=["5 copies"])
        # A write is counted only once it returns, so the first frame's may be among these.
        assert 0 < before <= writes(pid) <= before + 3


def test_a_row_opens_on_its_callers_and_then_their_stacks(basic):
    # The filter of the command line and that of the row must both hold.
    with browse(basic, "--filter", "kernel=scale*") as terminal:
        terminal.expect("5 kernels")
        terminal.press("/", "<int>", "Enter", "Enter")
        terminal.expect("Only kernel=scale<int>", "2 kernels", "caller", ".c:")
        terminal.press("Enter")
        terminal.expect("> caller=", "2 GPU operations", "main (")
        terminal.press("BSpace", "BSpace", "BSpace")
        terminal.expect("5 kernels", "scale<float>", without=["Only"])


def test_a_process_opens_on_its_threads_and_a_long_list_scrolls(tmp_path):
    with browse(record(tmp_path, "threads", 60, 0).path) as terminal:
        terminal.press("6", "Enter", "S", "S")
        screen = terminal.expect("Only process=", "by name", "600 GPU operations")
        assert "q quit" in screen
        terminal.press("NPage", "NPage")
        terminal.expect("calls", "thread", "worker-", without=["600 GPU operations"])
        terminal.press("Enter")
        terminal.expect("> thread=", "10 kernels")
        terminal.press("Enter")
        terminal.expect("need call stacks", "(no range)")


def test_the_screen_follows_every_change_of_size(basic):
    def fits(width, height):
        def check(screen):
            lines = screen.splitlines()
            return (
                len(lines) == height
                and "q quit" in lines[-1]
                and len(lines[0]) == width
                and "spin" in screen
            )

        return check

    with browse(basic, variables={"COLUMNS": 70, "LINES": 20}) as terminal:
        terminal.expect("q quit")
        for width, height in [(160, 50), (1, 1), (44, 14), (9, 3), (80, 24)]:
            terminal.resize(width, height)
            terminal.press("Down", "Home")
            if width > 40:
                terminal.wait_until(fits(width, height))
        terminal.press("C-c")
        terminal.expect("status 0, modes kept")


def test_names_stay_text(tmp_path):
    with browse(record(tmp_path, "names").path) as terminal:
        terminal.press("5")
        screen = terminal.expect("\\x1b", "%s%n", "\\xff")
        assert "q quit" in screen.splitlines()[-1]
        terminal.press("/", "%s", "Enter", "Enter")
        terminal.expect("Only range=%s%n", "1 kernel,")


def test_a_terminal_with_no_description_and_no_unicode_still_works(basic):
    with browse(basic, variables={"TERM": "never-heard-of", "LC_ALL": "C"}) as terminal:
        assert terminal.expect("q quit", "\nbusy").isascii()
        terminal.press("Right", "Right", "Down")
        terminal.expect("2 sets", without=["10 kernels"])
        terminal.press("q")
        terminal.expect("status 0, modes kept", without=["Overview"])


def test_off_a_terminal_it_prints_one_plain_frame(tmp_path):
    trace = record(tmp_path, "overlap", 100)
    output = gpuperf("report", "--tui", trace.path).stdout
    assert "\033" not in output
    assert in_order(output, "GPU 0", "3 kernels", "spin", "API calls")
    # The two spins overlap, so only their union is busy time.
    (row,) = [line for line in output.splitlines() if line.startswith("GPU 0") and "%" in line]
    (device,) = gpuperf_json("report", trace.path)["devices"]
    assert f"{100 * device['busy_ns'] / trace.info['duration_ns']:.1f}%" in row


@pytest.mark.parametrize("options", [["--sort", "kernel"], ["--format", "json"], ["--tree"]])
def test_it_takes_no_other_report(options):
    assert "--tui" in gpuperf("report", "--tui", *options, status=2).stderr


def test_many_gpus_share_one_graph_until_there_is_room(tmp_path):
    path = tmp_path / "eight.json"
    kernels = [
        {
            "ph": "X",
            "cat": "kernel",
            "name": "k",
            "pid": gpu,
            "tid": 7,
            "ts": 0,
            "dur": 100 * (gpu + 1),
            "args": {"device": gpu, "stream": 7},
        }
        for gpu in range(8)
    ]
    path.write_text(json.dumps({"traceEvents": kernels}))
    with browse(path, size=(80, 24)) as terminal:
        screen = terminal.expect("\nAll ", "8 kernels")
        assert re.findall(r"^GPU \d +([\d.]+)% +800 us", screen, re.MULTILINE) == [
            f"{12.5 * (gpu + 1):.1f}" for gpu in range(8)
        ]
        terminal.resize(80, 50)
        terminal.expect("\nGPU 7  " + "█" * 73, "\nGPU 0  " + "█" * 9, "_" * 60, without=["All "])
