"""Records jobs of four ranks under Open MPI."""

import subprocess

from harness import GPUPERF, gpuperf_json
from recording import SCENARIO, Trace, environment

JOB = SCENARIO.with_name("mpi_job")
MPIRUN = ["mpirun", "-n", "4"]
# On this machine alone, however few cores it has, and with no search for a network.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def run(folder, *command):
    words = [str(word) for word in command]
    variables = environment() | OPEN_MPI
    result = subprocess.run(
        words, cwd=folder, env=variables, capture_output=True, text=True, timeout=60, check=False
    )
    assert result.returncode == 0, result.stderr
    return Trace(folder / "run", result)


def inside(folder, *arguments):
    return run(folder, *MPIRUN, GPUPERF, "record", "-o", "run/", *arguments)


def outside(folder, options, *command):
    return run(folder, GPUPERF, "record", "-o", "run/", *options, *MPIRUN, *command)


def stragglers(trace):
    findings = gpuperf_json("explain", trace.path)["findings"]
    return [finding for finding in findings if finding["cause"] == "straggler"]
