"""NVML's levels beside nvidia-smi's, top's frames on a PyTorch loop, and stat."""

import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest
from harness import gpuperf, gpuperf_json
from recording import SCENARIO, Running

PROGRAM = Path(__file__).resolve().parent / "programs" / "half_busy.py"
RESULTS = Path(os.environ.get("GPUPERF_RESULTS", "."))

# nvidia-smi's name for each counter, its unit in the counter's, and how far apart the two may be.
# They read at different moments, so a level need only come near the range of the other's readings.
QUERIES = {
    "gpu_utilization_percent": ("utilization.gpu", 1, 15),
    "gpu_memory_utilization_percent": ("utilization.memory", 1, 15),
    "gpu_memory_used_bytes": ("memory.used", 1 << 20, 2 << 20),
    "gpu_sm_clock_mhz": ("clocks.sm", 1, 100),
    "gpu_memory_clock_mhz": ("clocks.mem", 1, 0),
    "gpu_power_watts": ("power.draw", 1, 30),
    "gpu_power_limit_watts": ("enforced.power.limit", 1, 0),
    "gpu_temperature_celsius": ("temperature.gpu", 1, 3),
}


def ask_nvidia_smi():
    fields = ",".join(["uuid", *(query for query, _, _ in QUERIES.values())])
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    return {line.split(", ")[0]: line.split(", ")[1:] for line in lines}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """The trace, top's frames and nvidia-smi's answers, all of one run."""
    folder = tmp_path_factory.mktemp("live")
    running = Running(folder, options=["-g"], command=[sys.executable, str(PROGRAM)])
    answers = []
    for _ in range(8):
        time.sleep(0.3)
        answers.append(ask_nvidia_smi())
    wide = {**os.environ, "COLUMNS": "120"}
    frames = {
        screen: gpuperf(
            "top", running.target, "-n2", "-d.5", "--last=2", "--screen", screen, env=wide
        ).stdout
        for screen in ("overview", "callers")
    }
    (RESULTS / "frames.log").write_text("\n".join(frames.values()))
    return running.finish(), frames, answers


def test_the_levels_agree_with_nvidia_smi(watched):
    trace, _, answers = watched
    readings = defaultdict(list)
    for row in gpuperf_json("script", trace.path, "--filter", "kind=counter")["events"]:
        if row["device"] is not None and row["value"] is not None:
            readings[row["name"]].append(row["value"])
    (uuid,) = [device["uuid"] for device in trace.info["devices"] if device["device"] == 0]
    lines, far = ["| Level | gpuperf | nvidia-smi |", "|---|---|---|"], []
    for position, (name, (_, unit, slack)) in enumerate(QUERIES.items()):
        ours = readings[name]
        theirs = [float(answer[uuid][position]) * unit for answer in answers]
        lines.append(f"| {name} | {min(ours)} to {max(ours)} | {min(theirs)} to {max(theirs)} |")
        if not min(ours) - slack <= sorted(theirs)[len(theirs) // 2] <= max(ours) + slack:
            far.append(name)
    (RESULTS / "figures.md").write_text("\n".join(lines) + "\n")
    assert far == []
    assert readings["gpu_throttle_reasons"]
    assert trace.info["complete"]


def test_top_shows_the_loop_its_gpu_and_its_line(watched):
    _, frames, _ = watched
    pattern = r"^GPU 0 .* ([\d.]+)% +2.00 s +\d+% .* GiB .* MHz .* W "
    shares = re.findall(pattern, frames["overview"], re.MULTILINE)
    assert len(shares) == 2
    assert all(35 < float(share) < 55 for share in shares)
    assert "gemm" in frames["overview"]
    assert "half_busy.py:16" in frames["callers"]


def test_stat_repeats_and_counts():
    result = json.loads(gpuperf("stat", "--format=json", "-r2", SCENARIO, "overlap", 800).stdout)
    (RESULTS / "stat.log").write_text(repr(result))
    figures = {row["name"]: row for row in result["figures"]}
    assert [figures["kernels"][key] for key in ("mean", "stddev", "runs")] == [3, 0, 2]
    assert figures["busy_ns"]["mean"] < figures["kernel_ns"]["mean"]
    assert figures["power_watts"]["mean"] > 10
