// The parts of a recording of memory locality, and the words that its rows use.
#ifndef GPUPERF_NUMA_H
#define GPUPERF_NUMA_H

#include <stdint.h>

enum gp_numa_part {
    GP_NUMA_PLACEMENT,
    GP_NUMA_TOUCHES,
    GP_NUMA_ACCESSES,
    GP_NUMA_LATENCY,
    GP_NUMA_CACHE,
    GP_NUMA_BANDWIDTH,
    GP_NUMA_LINKS,
    GP_NUMA_PART_COUNT,
};

static inline const char *gp_numa_part_name(enum gp_numa_part part) {
    static const char *const names[GP_NUMA_PART_COUNT] = {
        "placement", "touches", "accesses", "latency", "cache", "bandwidth", "links"};
    return names[part];
}

struct gp_numa_options {
    unsigned parts;       // A bit for each gp_numa_part.
    int64_t touch_period; // Page faults to a sample, or 0 for the default.
};

// Each part that was asked for has a property of this prefix and its name. The value is
// GP_NUMA_RECORDED, or why the part is missing.
#define GP_NUMA_PROPERTY "numa."
#define GP_NUMA_RECORDED "recorded"
// The topic of notices that say what a recorded part lacks.
#define GP_NUMA_NOTICE "numa"
// Of a process: the PCI addresses of the GPUs that it has open, with spaces between.
#define GP_NUMA_OPEN_GPUS "numa.gpus"

#define GP_PAGES_PINNED "pinned"
#define GP_PAGES_FILE "file"

#define GP_SAMPLE_TOUCH "touch"
#define GP_SAMPLE_LOCAL "local"
#define GP_SAMPLE_REMOTE "remote"
#define GP_SAMPLE_CYCLES "cycles"
#define GP_SAMPLE_INSTRUCTIONS "instructions"
#define GP_SAMPLE_LOAD "load"

#define GP_SERVED_CACHE "cache"
#define GP_SERVED_LOCAL_MEMORY "local memory"
#define GP_SERVED_REMOTE_CACHE "remote cache"
#define GP_SERVED_REMOTE_MEMORY "remote memory"
#define GP_SERVED_OTHER "other"

#define GP_TRAFFIC_OCCUPANCY "occupancy"
#define GP_TRAFFIC_TOTAL "total"
#define GP_TRAFFIC_LOCAL "local"
#define GP_TRAFFIC_READ "read"
#define GP_TRAFFIC_WRITTEN "written"
#define GP_TRAFFIC_LINK "link"

#endif
