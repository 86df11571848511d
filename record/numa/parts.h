// The parts that record memory locality. One source drives those that were asked for.
#ifndef GPUPERF_NUMA_PARTS_H
#define GPUPERF_NUMA_PARTS_H

#include "../sources.h"
#include "census.h"
#include "gpuperf/numa.h"
#include "topology.h"

extern const struct gp_source gp_numa_source;

// What the parts share. It outlives them.
struct gp_numa {
    struct gp_host *host;
    struct gp_journal *journal;
    struct gp_topology topology;
    struct gp_census census;
};

// Any function but `open` and `close` may be NULL.
struct gp_numa_recorder {
    // NULL if the part is not available. The message then begins "not supported" or "not
    // permitted", and ends with the remedy.
    void *(*open)(struct gp_numa *numa, struct gp_error *error);
    void (*drain)(void *state);
    // After each look of the census.
    void (*look)(void *state);
    void (*set_paused)(void *state, bool is_paused);
    void (*close)(void *state);
};

extern const struct gp_numa_recorder gp_placement_recorder;
extern const struct gp_numa_recorder gp_touches_recorder;
extern const struct gp_numa_recorder gp_accesses_recorder;
extern const struct gp_numa_recorder gp_latency_recorder;
extern const struct gp_numa_recorder gp_cache_recorder;
extern const struct gp_numa_recorder gp_bandwidth_recorder;
extern const struct gp_numa_recorder gp_links_recorder;

// How often a counter of bytes is read.
#define GP_TRAFFIC_PERIOD_NS (500 * GP_MILLISECOND)

#endif
