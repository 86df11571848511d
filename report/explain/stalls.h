// The times at which a process was held up by something that has no correlation id: the driver
// loading code, the profiler, or unified memory.
#ifndef GPUPERF_EXPLAIN_STALLS_H
#define GPUPERF_EXPLAIN_STALLS_H

#include "gpuperf/memory.h"
#include "gpuperf/trace.h"

enum gp_stall_kind {
    GP_STALL_LOADING,
    GP_STALL_PROFILER,
    GP_STALL_GPU_PAGING,
    GP_STALL_CPU_PAGING,
    GP_STALL_KINDS,
};

struct gp_stall {
    int64_t start_ns;
    int64_t end_ns;
    int64_t earlier_ns; // The length of all that come before it.
};

typedef GP_ARRAY(struct gp_stall) gp_stall_list;

// Each list is in order, and its stalls do not overlap.
struct gp_stalls {
    gp_stall_list of[GP_STALL_KINDS];
};

struct gp_stalls gp_stalls_of(const struct gp_trace *trace, int64_t process);
void gp_stalls_free(struct gp_stalls *stalls);

// How much of [from, to) is stalled.
int64_t gp_stalled_ns(const gp_stall_list *list, int64_t from_ns, int64_t to_ns);

#endif
