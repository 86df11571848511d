"""gpuperf top: plain frames, and the live view in tmux. test_tui.py has the keys."""

import re
import signal
import subprocess

import pytest
from harness import GPUPERF, gpuperf
from recording import SCENARIO, Running, environment, fake_only, with_nvml
from terminal import Terminal, in_order

pytestmark = fake_only

NO_PID = 2**31 - 1
QUICK = ["-d", "100ms", "--last", "1s"]
VARIABLES = environment() | with_nvml() | {"COLUMNS": "120"}


def top(*arguments, **options):
    return gpuperf("top", *arguments, env=VARIABLES, **options)


def watch(*arguments, **more):
    return Terminal([GPUPERF, "top", *QUICK, *arguments], with_nvml(), **more)


def start_top(*arguments):
    command = [GPUPERF, "top", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=VARIABLES, encoding="utf-8", **pipes)


def read_until(process, pattern):
    """The first match in any line of its frames."""
    for line in process.stdout:
        if match := re.search(pattern, line):
            return match
    raise AssertionError(f"no frame matched {pattern}")


def clock(screen):
    return re.search(r"up to (\S+)", screen)[1]


def test_the_last_frame_holds_all_of_a_short_command_and_no_file_is_left(tmp_path):
    script = f"{SCENARIO} basic; echo own; exit 3"
    output = top("-d", 60, "--last", 60, "sh", "-c", script, cwd=tmp_path, status=3).stdout
    assert in_order(output, "own", "ended", "GPU 0", "10 kernels", "5 copies", "API calls")
    assert "\033" not in output
    assert list(tmp_path.iterdir()) == []


def test_a_running_recording_is_watched_by_any_pid_and_loses_nothing(tmp_path):
    running = Running(tmp_path, "steady", variables=with_nvml())
    with start_top(running.target, *QUICK, "--screen", "threads") as viewer:
        read_until(viewer, r"93% +12.0/140 GiB +1755/3201 MHz +412/700 W +67 C +power cap")
        read_until(viewer, rf"% .* {running.target} scenario")
        frames = top(running.recorder.pid, "-n", 2, *QUICK, "--filter", "kernel=none").stdout
        assert (frames.count("up to"), frames.count("There is nothing")) == (2, 2)
        trace = running.finish()
        viewer.stdout.read()
    assert viewer.returncode == 0
    trace.assert_whole(kernels=int(trace.run.stdout.split()[-1]))


def test_a_running_kernel_is_named_and_its_time_is_unknown_rather_than_idle():
    with start_top("-d", "100ms", "--last", "300ms", SCENARIO, "hang", 100_000) as viewer:
        read_until(viewer, "spin is unfinished after 1")
        assert read_until(viewer, r"^GPU 0 +Fake H200 +(\S+)")[1] == "-"
        assert "?????" in read_until(viewer, r"^GPU 0 .*")[0].replace("·", "?")
        viewer.send_signal(signal.SIGTERM)
        viewer.stdout.read()
    assert viewer.returncode == -signal.SIGTERM


def test_once_a_long_kernel_ends_the_graph_shows_all_of_it():
    output = top("-d", "100ms", "--last", "200ms", SCENARIO, "hang", 1500).stdout
    graph = re.findall(r"^GPU 0 .*", output, re.MULTILINE)[-1]
    assert "#" * 60 in graph.replace("█", "#")


def test_the_view_refreshes_pauses_resizes_and_leaves_the_recording_alone(tmp_path):
    running = Running(tmp_path, "steady", options=["-g"], variables=with_nvml())
    with watch(running.target) as terminal:
        terminal.expect("empty", "cudaLaunchKernel", "power cap", "p pause")
        terminal.press("p")
        paused = terminal.expect("paused")
        terminal.press("Enter")
        terminal.expect("Only kernel=empty", ".c:")
        terminal.press("BSpace")
        terminal.wait_until(lambda screen: screen == paused)
        terminal.resize(60, 16)
        terminal.wait_until(lambda screen: "q quit" in screen.splitlines()[15])
        terminal.press("p")
        terminal.wait_until(lambda screen: "up to" in screen and clock(screen) != clock(paused))
        terminal.press("q")
        terminal.expect("status 0, modes kept")
    assert running.finish().info["complete"]


def test_a_commands_output_waits_for_the_view_and_it_runs_on_after_q():
    script = f"echo early words >&2; exec {SCENARIO} steady 100"
    with watch("sh", "-c", script) as terminal:
        terminal.expect("cudaLaunchKernel", without=["early words\n"])
        terminal.resize(90, 20)
        terminal.wait_until(lambda screen: "q quit" in screen.splitlines()[19])
        assert "nvml-gauge" in terminal.processes()
        terminal.press("q")
        terminal.expect("early words\n", "the command runs on", without=["status"])
        terminal.press("C-c")
        terminal.expect("status 130, modes kept")


def test_when_the_command_ends_its_last_frame_and_output_stay():
    with watch("sh", "-c", f"{SCENARIO} launches 77; echo last words; exit 4") as terminal:
        screen = terminal.expect("status 4, modes kept", without=["q quit"])
        assert in_order(screen, "ended", "77 kernels", "last words\n")
    with watch("/no/such/program") as terminal:
        terminal.expect("cannot run", "status 127, modes kept")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([NO_PID], 1, "not part of a running"),
        (["-g", NO_PID], 2, "cannot be changed"),
        (["-g"], 2, "needs a command"),
        (["--screen", "kernel"], 2, "did you mean 'kernels'?"),
        (["--filter", "gemm"], 2, "KEY=GLOB"),
        (["-d", 0], 2, "--interval must be"),
        (["--last", "1h"], 2, "--last"),
    ],
)
def test_bad_requests_are_named(arguments, status, message):
    assert message in top(*arguments, status=status).stderr
