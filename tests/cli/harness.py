"""Runs the real binary for the tests. GPUPERF_BUILD names the build folder."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUPERF_BUILD", ROOT / "build")).resolve()
GPUPERF = BUILD / "gpuperf"
FIXTURES = ROOT / "tests" / "fixtures"
PUBLIC_TRACES = ROOT.parent / "shared" / "traces"


def gpuperf(
    *arguments: object, status: int = 0, timeout: float = 120, **options: Any
) -> subprocess.CompletedProcess[Any]:
    """Runs gpuperf, checks its exit status, and returns the finished process."""
    options = {"capture_output": True, "encoding": "utf-8", **options}
    command = [str(GPUPERF), *map(str, arguments)]
    result = subprocess.run(command, check=False, timeout=timeout, **options)
    assert result.returncode == status, result.stderr
    return result


def gpuperf_json(*arguments: object, **options: Any) -> Any:
    return json.loads(gpuperf(*arguments, "--format", "json", **options).stdout)
