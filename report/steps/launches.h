// One process's GPU work in the order that it was launched, which repeats even where the order in
// which streams run it does not. A replay of a graph is one launch. Memory is bounded.
#ifndef GPUPERF_STEPS_LAUNCHES_H
#define GPUPERF_STEPS_LAUNCHES_H

#include "gpuperf/trace.h"

struct gp_launch {
    int64_t correlation;
    uint64_t symbol;  // A hash of the names of its work.
    uint64_t context; // The same, with those of the two launches before it on its stream.
    int64_t start_ns; // On the GPU. INT64_MAX and GP_NULL if it was not timed.
    int64_t end_ns;
    int32_t work_count;
    bool has_kernel;
};

struct gp_launches;

struct gp_launches *gp_launches_open(const struct gp_trace *trace, int64_t process);
// How much work they hold in all.
size_t gp_launches_work_count(const struct gp_launches *launches);
// False after the last.
bool gp_launches_next(struct gp_launches *launches, struct gp_launch *launch);
void gp_launches_close(struct gp_launches *launches);

#endif
