// Finds where a process's start-up ends.
//
// A program starts up by doing things for the first time: uploading weights, loading code, filling
// its allocator's cache. So start-up lasts until the last kernel that runs for the first time within
// the first quarter of its kernels. What is new later than that is another phase of the work.
#include "setting.h"

#include "gpuperf/map.h"

int64_t gp_find_steady_id(const struct gp_trace *trace, int64_t process) {
    struct gp_chunks chunks = gp_trace_process_chunks(trace, GP_KERNEL, process);
    size_t left = 0;
    for (size_t i = 0; i < chunks.count; i++) {
        left += chunks.items[i].rows;
    }
    left = (left + 3) / 4;
    struct gp_map seen = {0};
    struct gp_batch *batch = gp_batch_create(trace);
    int64_t last_new_id = GP_NULL;
    for (size_t i = 0; i < chunks.count && left; i++) {
        if (!gp_batch_load(batch, &chunks.items[i])) {
            continue;
        }
        const int64_t *names = gp_batch_role(batch, GP_ROLE_NAME);
        for (size_t row = 0; row < chunks.items[i].rows && left; row++, left--) {
            if (!gp_map_find(&seen, names[row])) {
                gp_map_set(&seen, names[row], 1);
                last_new_id = GP_MAX(last_new_id, gp_batch_role(batch, GP_ROLE_CORRELATION)[row]);
            }
        }
    }
    gp_batch_free(batch);
    gp_map_free(&seen);
    return last_new_id == GP_NULL || last_new_id == INT64_MAX ? GP_NULL : last_new_id + 1;
}
