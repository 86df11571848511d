"""Puts a trace's kernels into the tables of an nsys SQLite export, for `nsys stats` to read."""

import contextlib
import sqlite3
import subprocess
from pathlib import Path

# The columns that nsys 2025.3 gives a kernel, and what fills each from gpuperf's own export.
KERNEL_COLUMNS = {
    "start": "start_ns",
    "end": "start_ns + duration_ns",
    "deviceId": "device",
    "contextId": "context",
    "greenContextId": "0",
    "streamId": "stream",
    "correlationId": "correlation",
    "globalPid": "(1 << 48) | (pid << 24)",
    "demangledName": "name",
    "shortName": "name",
    "mangledName": "name",
    "launchType": "1",
    "cacheConfig": "1",
    "registersPerThread": "registers",
    **{f"{part}{axis}": f"{part}_{axis}" for part in ("grid", "block") for axis in "XYZ"},
    "staticSharedMemory": "shared - dynamic_shared",
    "dynamicSharedMemory": "dynamic_shared",
    "localMemoryPerThread": "local",
    "localMemoryTotal": "0",
    "gridId": "rowid",
    "sharedMemoryExecuted": "shared",
    "graphNodeId": "node",
    "sharedMemoryLimitConfig": "0",
    "graphId": "graph",
}
SCRIPT = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE META_DATA_EXPORT (name TEXT NOT NULL, value TEXT);
INSERT INTO META_DATA_EXPORT VALUES
    ('EXPORT_PRODUCT_NAME', 'NVIDIA Nsight Systems'), ('EXPORT_PRODUCT_VERSION', '2025.3.2.0'),
    ('EXPORT_SCHEMA_VERSION', '3.20.3'), ('EXPORT_SCHEMA_VERSION_MAJOR', '3'),
    ('EXPORT_SCHEMA_VERSION_MINOR', '20'), ('EXPORT_SCHEMA_VERSION_MICRO', '3');
CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO StringIds SELECT id, text FROM ours.strings;
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL ({" INTEGER, ".join(KERNEL_COLUMNS)} INTEGER);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
    SELECT {", ".join(KERNEL_COLUMNS.values())} FROM ours.kernel_rows;
"""


def write_nsys_export(gpuperf: Path, trace: Path, export: Path) -> None:
    ours, partial = export.with_suffix(".ours"), export.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    subprocess.run([gpuperf, "export", "--sqlite", ours, trace], check=True, capture_output=True)
    with contextlib.closing(sqlite3.connect(partial)) as database:
        database.execute("ATTACH ? AS ours", [str(ours)])
        database.executescript(SCRIPT)
    ours.unlink()
    partial.replace(export)
