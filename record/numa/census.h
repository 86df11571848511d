// Looks at every thread of the scope from time to time: how long it ran, and where.
#ifndef GPUPERF_NUMA_CENSUS_H
#define GPUPERF_NUMA_CENSUS_H

#include "../scope.h"
#include "gpuperf/map.h"

struct gp_sighting {
    pid_t pid;
    pid_t tid;
    int cpu;        // Where it last ran.
    int64_t ran_ns; // Since the look before.
};

// All zeros is one that has not looked.
struct gp_census {
    gp_pids processes;
    GP_ARRAY(struct gp_sighting) threads; // Those of one process are together.
    int64_t previous_ns;                  // When the look before was, or 0.
    int64_t looked_ns;
    struct gp_map ticks; // Each thread's CPU time so far, by tid.
    int64_t next_list_ns;
    int64_t next_look_ns;
};

// False if it is too soon: the more there is to look at, the less often it looks.
bool gp_census_take(struct gp_census *census, const struct gp_scope *scope);
// Leaves it as one that has not looked.
void gp_census_free(struct gp_census *census);

static inline bool gp_census_has_thread(const struct gp_census *census, pid_t tid) {
    return gp_map_find(&census->ticks, tid);
}

#endif
