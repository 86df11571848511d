// Reads the selected chunks of some kinds on every core.
#ifndef GPUPERF_REPORT_SCAN_H
#define GPUPERF_REPORT_SCAN_H

#include "view.h"

typedef uint64_t gp_kind_set;
_Static_assert(GP_KIND_COUNT <= 64, "a set of kinds is one word");

#define GP_KIND_BIT(kind) ((gp_kind_set)1 << (kind))
#define GP_EVERY_KIND (~(gp_kind_set)0)
#define GP_WORK_KINDS (GP_KIND_BIT(GP_KERNEL) | GP_KIND_BIT(GP_MEMCPY) | GP_KIND_BIT(GP_MEMSET))
// With the whole graphs that stand in for their nodes.
#define GP_GPU_KINDS (GP_WORK_KINDS | GP_KIND_BIT(GP_GRAPH))

// Each worker has a state of its own, so nothing needs a lock. Which worker meets which chunk
// varies, and the merged result must not depend on it.
struct gp_scanner {
    gp_kind_set kinds;
    void *context;
    size_t state_size; // A state starts as zeros.
    // Runs on a worker's thread, for each chunk with selected rows.
    void (*visit)(const void *context, void *state, struct gp_view *view);
    // Runs on the caller's thread once the workers are done, and releases what the state holds.
    void (*merge)(void *context, void *state);
};

void gp_scan(const struct gp_selection *selection, const struct gp_scanner *scanner);

// How many threads are worth starting for that many chunks: at least 1.
size_t gp_worker_count(size_t chunks);
// Calls `work` on each of `count` items at once, the first on this thread, and waits for them all.
void gp_run_workers(void *(*work)(void *item), void *items, size_t count, size_t item_size);

#endif
