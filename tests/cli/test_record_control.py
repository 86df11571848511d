"""gpuperf ctl, and attaching to CUPTI and detaching from it."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import GPUPERF, gpuperf, gpuperf_json
from recording import FAKE, MS, SCENARIO, Running, Trace, fake_only, wait_for


class Steered(Running):
    def __init__(self, folder, *words, options=("--paused",), **more):
        super().__init__(folder, "requests", *words, options=options, **more)

    def ctl(self, *words, status=0):
        return gpuperf("ctl", self.recorder.pid, *words, status=status)

    def status(self):
        return gpuperf_json("ctl", self.recorder.pid, "status")

    def states(self):
        return [process["state"] for process in self.status()["processes"]]

    def request(self, line):
        print(line, file=self.recorder.stdin, flush=True)
        assert self.recorder.stdout.readline() == "done\n"

    def await_detaching(self):
        wait_for(lambda: self.request(1) or self.states() == ["dormant"])

    def cupti(self):
        print("cupti", file=self.recorder.stdin, flush=True)
        answer = self.recorder.stdout.readline().strip()
        assert self.recorder.stdout.readline() == "done\n"
        return answer

    def window(self, line):
        self.ctl("start")
        self.request(line)
        return self.ctl("stop")


def test_only_what_is_launched_between_start_and_stop_is_recorded(tmp_path):
    run = Steered(tmp_path, options=["--paused", "-g"])
    for launches in (10, 20, 30):
        run.request(1000)
        run.window(launches)
        run.await_detaching()
    run.request(1000)
    trace = run.finish()
    trace.assert_whole(kernels=60)
    assert trace.names("range") == {"request": 3}
    assert [window["cause"] for window in trace.info["windows"]] == ["ctl"] * 3
    # CUPTI's ids restart with each attachment.
    calls = {call["correlation"]: call for call in trace.rows("api")}
    assert len(calls) == trace.info["counts"]["api"]
    for kernel in trace.rows("kernel"):
        assert abs(kernel["start_ns"] - calls[kernel["correlation"]]["start_ns"]) < 1000 * MS
    assert all(call["stack"] for call in calls.values())
    assert len(trace.report("stream")) == 1
    (device,) = gpuperf_json("report", trace.path)["devices"]
    assert device["span_ns"] <= trace.info["recorded_ns"]


def test_an_ordinary_recording_can_be_stopped_and_started(tmp_path):
    run = Steered(tmp_path, options=[])
    run.request(5)
    assert run.status()["state"] == "recording"
    run.ctl("stop")
    assert Trace(run.path).info["counts"]["kernel"] == 5
    assert (run.status()["state"], run.states()) == ("paused", ["detaching"])
    run.await_detaching()
    run.request(1000)
    run.ctl("start")
    run.ctl("start")
    run.request(7)
    trace = run.finish()
    trace.assert_whole(kernels=12)
    assert [window["cause"] for window in trace.info["windows"]] == ["start", "ctl"]


def test_start_runs_the_windows_that_record_was_given(tmp_path):
    run = Steered(tmp_path, options=["--paused", "--step", "request", "--steps", "2"])
    for _ in range(2):
        run.request(1000)
        run.ctl("start")
        assert run.states() == ["armed"]
        for launches in (1, 2, 1000):
            run.request(launches)
    trace = run.finish()
    trace.assert_whole(kernels=6)
    assert [window["first_step"] for window in trace.info["windows"]] == [1, 5]


@pytest.mark.parametrize(("action", "kernels"), [("start", 3), ("stop", 0)])
def test_a_process_that_starts_late_follows_the_latest_order(tmp_path, action, kernels):
    script = f"echo ready; read line; {SCENARIO} steps 1; echo done; echo 1 | {SCENARIO} requests"
    run = Steered(tmp_path, command=["sh", "-c", script])
    run.ctl("start")
    run.ctl(action)
    run.request("go")
    run.finish().assert_whole(kernels)


def test_all_processes_obey_together_and_any_of_their_pids_names_the_recording(tmp_path):
    script = f"exec 3<&0; {SCENARIO} steady <&3 >/dev/null & {SCENARIO} steady; wait"
    run = Steered(tmp_path, command=["sh", "-c", script])
    wait_for(lambda: run.states() == ["dormant"] * 2)
    gpuperf("ctl", run.status()["processes"][0]["pid"], "start")
    assert run.states() == ["recording"] * 2
    run.ctl("stop")
    wait_for(lambda: run.states() == ["dormant"] * 2)
    assert len({window["pid"] for window in run.finish().info["windows"]}) == 2


def test_stop_waits_for_the_windows_work_or_says_that_it_timed_out(tmp_path):
    run = Steered(tmp_path)
    run.ctl("start")
    run.request("spin 1500")
    assert "its GPU work runs on" in run.ctl("stop", "--timeout", "100ms", status=1).stderr
    run.ctl("stop")
    (kernel,) = Trace(run.path).rows("kernel")
    assert kernel["duration_ns"] > 1400 * MS
    run.finish().assert_whole(kernels=1)


def test_a_stopped_process_or_recorder_times_out_and_is_named(tmp_path):
    run = Steered(tmp_path)
    for pid, words in ((run.target, "has not answered"), (run.recorder.pid, "did not answer")):
        os.kill(pid, signal.SIGSTOP)
        wait_for(lambda pid=pid: ") T " in Path(f"/proc/{pid}/stat").read_text())
        assert f"{pid} {words}" in run.ctl("start", "--timeout", "50ms", status=1).stderr
        os.kill(pid, signal.SIGCONT)
    run.finish()


def test_under_threads_that_call_at_once_it_stays_attached_and_loses_nothing(tmp_path):
    run = Steered(tmp_path, "crowd", options=["--paused", "-g"])
    for _ in range(6):
        run.window(3)
    trace = run.finish()
    assert {row["kernel"]: row["calls"] for row in trace.report("kernel")}["empty"] == 18
    assert "several threads call CUDA at once" in trace.run.stderr
    assert (trace.info["complete"], trace.info["untimed"]) == (True, 0)
    # A thread that is descheduled inside a launch, right through an edge, leaves no call.
    assert trace.info["uncorrelated"] <= 6 * 4
    assert None not in [row["caller"] for row in trace.report("api,caller")]


def test_with_graphs_it_stays_attached_and_says_so(tmp_path):
    run = Steered(tmp_path, "graph")
    for _ in range(3):
        run.request(1000)
        assert "stays attached" in run.window(1).stdout
    assert run.states() == ["attached"]
    trace = run.finish()
    trace.assert_whole(kernels=3 * 4)
    assert trace.run.stderr.count("with CUDA graphs in use") == 1


def test_whole_graphs_are_traced_from_the_start_and_kept_only_in_windows(tmp_path):
    run = Steered(tmp_path, "graph", options=["--paused", "--graphs", "whole"])
    run.request(1000)
    run.window(2)
    run.request(1000)
    trace = run.finish()
    trace.assert_whole(kernels=2)
    assert len(trace.rows("graph")) == 1


@fake_only
def test_cupti_is_attached_only_inside_a_window(tmp_path):
    run = Steered(tmp_path)
    assert run.cupti() == "detached"
    run.ctl("start")
    assert run.cupti() == "attached"
    run.ctl("stop")
    run.await_detaching()
    assert run.cupti() == "detached"
    run.finish()


@fake_only
def test_an_old_cupti_is_never_finalized(tmp_path):
    run = Steered(tmp_path, variables={"GPUPERF_CUPTI": f"{FAKE}/cupti12/libcupti.so.12"})
    for launches in (2, 3):
        assert "stays attached" in run.window(launches).stdout
        run.request(1000)
    trace = run.finish()
    trace.assert_whole(kernels=5)
    assert "older than 12.6" in trace.run.stderr


def test_a_kill_between_windows_loses_nothing(tmp_path):
    run = Steered(tmp_path)
    run.window(4)
    os.kill(run.target, signal.SIGKILL)
    run.finish(-signal.SIGKILL).assert_whole(kernels=4)


def has_collector_thread(pid):
    try:
        return any(
            name.read_text() == "gpuperf\n" for name in Path(f"/proc/{pid}/task").glob("*/comm")
        )
    except OSError:  # A thread has just ended.
        return True


@fake_only
@pytest.mark.parametrize("ending", ["max-size", "killed"])
def test_the_collector_detaches_when_the_recording_ends_first(tmp_path, ending):
    options = ["--max-size", "128K"] if ending == "max-size" else []
    run = Steered(tmp_path, options=options)
    assert run.cupti() == "attached"
    if ending == "killed":
        run.recorder.kill()
    wait_for(lambda: run.request(5000) or not has_collector_thread(run.target))
    assert run.cupti() == "detached"
    run.finish(0 if ending == "max-size" else -signal.SIGKILL)


def control_address(run):
    namespace = Path("/proc/self/ns/pid").stat().st_ino
    return f"\0gpuperf-control-{os.geteuid()}-{namespace}-{run.recorder.pid}"


def test_a_client_that_sends_nonsense_or_nothing_holds_no_one_up(tmp_path):
    run = Steered(tmp_path)
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as babbling:
        silent.connect(control_address(run))
        babbling.connect(control_address(run))
        babbling.sendall(b"\xff" * 8192)
        run.window(2)
    run.finish().assert_whole(kernels=2)
    with socket.socket(socket.AF_UNIX) as late, pytest.raises(ConnectionRefusedError):
        late.connect(control_address(run))


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.skipif(os.geteuid() != 0, reason="needs to become another user")
def test_another_user_is_hung_up_on(tmp_path):
    run = Steered(tmp_path)
    address = control_address(run)
    if (child := os.fork()) == 0:
        status = 1
        try:
            os.setuid(65534)
            with socket.socket(socket.AF_UNIX) as other:
                other.settimeout(5)
                other.connect(address)
                status = len(other.recv(1))
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    run.finish()


def test_with_no_pid_ctl_finds_the_only_recording_or_lists_them(tmp_path):
    """In a pid namespace of its own, where other tests' recordings cannot be seen."""
    isolated = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*isolated, "true"], check=False, capture_output=True).returncode:
        pytest.skip("cannot make a pid namespace")
    ask = f"{GPUPERF} ctl status"
    inner = f"{GPUPERF} record -o b.data {ask}"
    script = f"{ask}; {GPUPERF} record -o a.data sh -c '{ask}; {inner}'"
    result = subprocess.run(
        [*isolated, "sh", "-c", script], check=False, capture_output=True, text=True, cwd=tmp_path
    )
    assert "no 'gpuperf record' of this user's is running" in result.stderr
    assert result.stdout.count("running for") == 1
    assert "2 recordings are running; give the PID of one" in result.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [("", "needs one action"), ("strat", "did you mean 'start'"), ("1x stop", "not a process id")],
)
def test_bad_requests_are_usage_errors(words, complaint):
    assert complaint in gpuperf("ctl", *words.split(), status=2).stderr


def test_a_process_that_is_not_being_recorded_is_an_error():
    assert "is not part of a running" in gpuperf("ctl", os.getpid(), "status", status=1).stderr
