"""The command runs as it would without gpuperf, and every process under it is followed."""

import os
import select
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import BUILD, GPUPERF, gpuperf
from recording import SCENARIO, Running, Trace, environment, record, record_command

COUNT_SIGNALS = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [int(sys.argv[1])])
print("ready", flush=True)
signal.sigwait([int(sys.argv[1])])
print("twice" if signal.sigtimedwait([int(sys.argv[1])], 0.3) else "once")
"""


def shell(folder, script, **more):
    return record_command(folder, ["sh", "-c", script, SCENARIO], **more)


def kernels_by_process(trace):
    return sorted(row["calls"] for row in trace.report("process,kernel"))


def test_input_output_and_status_are_the_commands_own(tmp_path):
    trace = shell(tmp_path, "cat; exit 7", input="hello\n", status=7)
    assert trace.run.stdout == "hello\n"


def test_the_command_inherits_no_descriptor_or_signal_setting_of_ours(tmp_path):
    command = ["sh", "-c", "ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"]
    bare = subprocess.run(command, capture_output=True, text=True, check=True)
    assert record_command(tmp_path, command).run.stdout == bare.stdout


def test_a_pipe_that_the_command_inherits_ends_when_the_command_closes_it(tmp_path):
    reader, writer = os.pipe()
    script = f"import os; os.close({writer}); input()"
    command = [GPUPERF, "record", "-o", tmp_path / "t", sys.executable, "-c", script]
    with subprocess.Popen(command, pass_fds=[writer], stdin=subprocess.PIPE) as recorder:
        os.close(writer)
        has_ended = select.select([reader], [], [], 30)[0]
        recorder.communicate(b"\n")
    os.close(reader)
    assert has_ended


def test_closed_standard_descriptors_do_not_let_messages_into_the_trace(tmp_path):
    path = tmp_path / "trace.data"
    subprocess.run(["sh", "-c", '"$0" record -o "$1" true <&- >&- 2>&-', GPUPERF, path], check=True)
    assert b"gpuperf: " not in path.read_bytes()
    assert "cut short" not in gpuperf("info", path).stderr


def test_a_program_with_no_cuda_gives_an_empty_trace_and_the_reason(tmp_path):
    trace = record_command(tmp_path, ["true"])
    assert "no process started the CUDA driver" in trace.run.stderr
    assert set(trace.info["counts"].values()) == {0}
    assert "no process started the CUDA driver" in trace.text("report")


@pytest.mark.parametrize(("command", "status"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_run_leaves_older_traces_alone(tmp_path, command, status):
    (tmp_path / "gpuperf.data").write_text("precious")
    assert f"cannot run {command}" in gpuperf("record", command, cwd=tmp_path, status=status).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_an_output_that_cannot_be_written_stops_the_command_from_running(tmp_path):
    run = gpuperf("record", "-o", tmp_path / "missing" / "t", "echo", "ran", status=125)
    assert (run.stdout, "cannot write" in run.stderr) == ("", True)


def test_an_older_trace_becomes_old_and_the_new_one_is_private(tmp_path):
    (tmp_path / "gpuperf.data").write_text("older")
    gpuperf("record", "true", cwd=tmp_path)
    assert (tmp_path / "gpuperf.data.old").read_text() == "older"
    assert stat.S_IMODE((tmp_path / "gpuperf.data").stat().st_mode) == 0o600


@pytest.mark.parametrize("arguments", [[], ["--api", "some", "true"], ["--max-size", "1", "true"]])
def test_a_bad_command_line_is_a_usage_error(tmp_path, arguments):
    gpuperf("record", *arguments, cwd=tmp_path, status=2)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGABRT, signal.SIGRTMIN])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_command_once(tmp_path, number, send):
    running = Running(tmp_path, command=[sys.executable, "-c", COUNT_SIGNALS, str(int(number))])
    send(running.recorder.pid, number)
    assert running.finish().run.stdout == "once\n"


def test_ctrl_c_reaches_a_command_that_makes_its_own_process_group(tmp_path):
    script = "import os; os.setpgid(0, 0)" + COUNT_SIGNALS
    running = Running(tmp_path, command=[sys.executable, "-c", script, str(int(signal.SIGINT))])
    os.killpg(running.recorder.pid, signal.SIGINT)
    assert running.finish().run.stdout == "once\n"


def test_ctrl_c_is_summarised_and_ends_gpuperf_as_it_ended_the_command(tmp_path):
    running = Running(tmp_path, "end-kill", 30_000)
    time.sleep(0.25)
    os.killpg(running.recorder.pid, signal.SIGINT)
    assert "1,000 kernels" in running.finish(-signal.SIGINT).run.stderr


def test_eight_ranks_never_join_across_processes(tmp_path):
    trace = shell(tmp_path, 'for r in 1 2 3 4 5 6 7 8; do RANK=$r "$0" launches ${r}0 & done; wait')
    trace.assert_whole(kernels=360)
    for rank in range(1, 9):
        (tid,) = {row["tid"] for row in trace.rows("api", rank=rank, name="cudaLaunchKernel")}
        assert len(trace.rows("kernel", rank=rank, tid=tid)) == 10 * rank


def test_two_processes_with_one_pid_stay_apart(tmp_path):
    namespace = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("needs a pid namespace, to choose pids")
    script = """for count in 10 20; do
        echo 999 >/proc/sys/kernel/ns_last_pid; "$0" launches $count
    done"""
    command = [*namespace, GPUPERF, "record", "-o", "t", "sh", "-c", script, SCENARIO]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True)
    trace = Trace(tmp_path / "t")
    if [process["pid"] for process in trace.info["processes"]] != [1000, 1000]:
        pytest.skip("this kernel does not let the next pid be chosen")
    trace.assert_whole(kernels=30)
    assert kernels_by_process(trace) == [10, 20]


def test_a_fork_with_no_exec_adds_nothing_and_ends_nothing(tmp_path):
    record(tmp_path, "fork", 4).assert_whole(kernels=2000)


def test_children_that_exec_are_traced(tmp_path):
    assert kernels_by_process(record(tmp_path, "fork-exec", 4)) == [10, 10, 10, 10, 2000]


def test_a_child_that_starts_cuda_after_its_parent_used_nvtx_is_its_own_process(tmp_path):
    trace = record(tmp_path, "nvtx-fork")
    trace.assert_whole(kernels=10)
    pids = {row["name"]: row["pid"] for row in trace.rows("range")}
    assert pids["before fork"] == pids["after fork"] != pids["child"]
    assert trace.rows("kernel")[0]["pid"] == pids["child"]


def test_a_child_that_outlives_the_command_is_waited_for(tmp_path):
    trace = record(tmp_path, "orphan", 300, options=["--linger", "30s"])
    trace.assert_whole(kernels=30)


def test_a_child_that_outlives_the_recording_is_flagged(tmp_path):
    script = 'mkfifo out; "$0" steady 2 >out 2>&1 & exec <out; read ready; cat >/dev/null 2>&1 &'
    trace = shell(tmp_path, script, options=["--linger", "0"], cwd=tmp_path)
    assert "still running when the recording ended" in trace.run.stderr
    assert not trace.info["complete"]


def test_the_collector_exports_only_its_entry_points():
    library = BUILD / "record" / "collector" / "libcollector.so"
    if not library.exists():
        pytest.skip("only the binary was copied here")
    listing = subprocess.run(
        ["nm", "-D", "--defined-only", library], capture_output=True, text=True
    )
    assert listing.stdout.split()[2::3] == [
        f"InitializeInjection{ending}" for ending in ("", "Mpi", "Nvtx2", "NvtxExtension")
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs to become another user")
def test_another_user_can_neither_read_the_collector_nor_join_the_recording(tmp_path):
    running = Running(tmp_path, "steady")
    variables = Path(f"/proc/{running.target}/environ").read_text().split("\0")
    variables = dict(entry.split("=", 1) for entry in variables if "=" in entry)
    child = os.fork()
    if child == 0:
        os.setuid(65534)
        can_read = os.access(variables["CUDA_INJECTION64_PATH"], os.R_OK)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as visitor:
            visitor.connect("\0" + variables["GPUPERF_COLLECTOR"].split()[0])
            visitor.settimeout(10)
            try:
                os._exit(can_read or visitor.recv(1) != b"")  # It is hung up on, unheard.
            finally:
                os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert running.finish().info["complete"]
