"""A sysfs tree for a machine that is not there, in the kernel's documented formats."""

import os
from pathlib import Path

FAR_NODE = 63  # No real page or thread is there.
FAKE_GPU = "GPU-66616b65-0000-0000-0000-000000000000"
SOFTWARE_PMU = 1


class Machine:
    """Every real CPU is on node 0, and the fake CUDA's first GPU is on `gpu_node`."""

    def __init__(self, folder: Path, gpu_node=FAR_NODE):
        self.sys = folder / "machine" / "sys"
        self.resctrl = self.sys / "fs" / "resctrl"
        self.cpu = min(os.sched_getaffinity(0))
        self.write("devices/system/node/online", f"0,{FAR_NODE}")
        for node, cpus, distances in [(0, "0-1023", "10 21"), (FAR_NODE, "1024", "21 10")]:
            memory = f"Node {node} MemTotal:       67108864 kB\nNode {node} MemFree: 1 kB"
            self.write_all(
                f"devices/system/node/node{node}", cpulist=cpus, distance=distances, meminfo=memory
            )
        self.write(f"devices/system/cpu/cpu{self.cpu}/topology/physical_package_id", 0)
        self.write("bus/pci/devices/0000:c1:00.0/numa_node", gpu_node)
        self.write(
            "../proc/driver/nvidia/gpus/0000:c1:00.0/information",
            f"Model: \t\t Fake H200\nIRQ:   \t\t 9\nGPU UUID: \t {FAKE_GPU}\nDevice Minor: \t 0",
        )

    def write(self, name, text):
        """At once, since a recorder may be reading it."""
        path = Path(os.path.normpath(self.sys / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.sys / "draft").write_text(f"{text}\n")
        (self.sys / "draft").rename(path)

    def write_all(self, folder, **files):
        for name, text in files.items():
            self.write(f"{folder}/{name}", text)

    def add_clock_pmu(self, name, events, cpumask=None):
        """A PMU whose every event is the kernel's cpu-clock, which counts nanoseconds."""
        folder = f"bus/event_source/devices/{name}"
        self.write(f"{folder}/type", SOFTWARE_PMU)
        self.write_all(f"{folder}/format", event="config1:0-7", umask="config1:8-15")
        self.write_all(f"{folder}/events", **events)
        if cpumask is not None:
            self.write(f"{folder}/cpumask", cpumask)

    def add_resctrl(self, ids=128):
        self.write("fs/resctrl/info/L3_MON/num_rmids", ids)
        self.write("fs/resctrl/tasks", "")
        (self.resctrl / "mon_groups").mkdir()
        (self.resctrl / "moves").mkdir()
        for cache in (0, 1):
            self.set_counters(cache, llc_occupancy=4096, mbm_total_bytes=1000)
            self.set_counters(cache, mbm_local_bytes="Unavailable")

    def set_counters(self, cache, **values):
        self.write_all(f"fs/resctrl/mon_data/mon_L3_0{cache}", **values)

    def groups(self):
        return sorted(path.name for path in (self.resctrl / "mon_groups").iterdir())

    def moves(self):
        """The tids that were written to each of gpuperf's groups, in the order they were made."""
        paths = sorted((self.resctrl / "moves").iterdir())
        return [list(map(int, path.read_text().split())) for path in paths]
