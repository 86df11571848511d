"""What the tests of --cpu and -e share: their program, and what this machine permits."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from harness import BUILD, GPUPERF, gpuperf, gpuperf_json

WORK = BUILD / "tests" / "cli" / "host_work"
SOURCE = Path(__file__).parent / "programs" / "host_work.c"
NOBODY = 65534


@cache
def refusal(*options):
    """Why the kernel refuses to count, in gpuperf's words; or an empty text."""
    warnings = gpuperf("stat", *options, "true").stderr.splitlines()
    return next((line for line in warnings if ": not " in line), "")


def needs(*options):
    return pytest.mark.skipif(bool(refusal(*options)), reason=refusal(*options))


needs_perf = needs("-e", "task-clock")
needs_whole_machine = needs("-a", "-e", "task-clock")


def rows_by(trace, keys, *options):
    """A report's rows, by their values of the keys."""
    names = keys.split(",")
    found = {}
    for row in gpuperf_json("report", "--sort", keys, *options, trace.path)["rows"]:
        values = tuple(row.get(f"{name}_label", row[name]) for name in names)
        found[values if len(names) > 1 else values[0]] = row
    return found


@contextmanager
def waiting_program(*pieces):
    """host_work, stopped at its first piece "await" until `communicate` is called."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([WORK, *pieces], **pipes) as program:
        assert program.stdout.readline() == "ready\n"
        yield program


@contextmanager
def unprivileged():
    """Gives a folder, and a function that runs gpuperf there as a user with no privileges."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("needs kernel.perf_event_paranoid=2")
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o777)
        for program in (GPUPERF, WORK):
            shutil.copy(program, folder)

        def run(*arguments):
            options = {"cwd": folder, "env": {**os.environ, "TMPDIR": name}, "text": True}
            command = ["./gpuperf", *map(str, arguments)]
            return subprocess.run(command, capture_output=True, check=True, **options, **user)

        yield folder, run
