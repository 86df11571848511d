// How busy each GPU was, in equal buckets of time. It outlasts the traces that it is told of.
#ifndef GPUPERF_REPORT_SCREENS_HISTORY_H
#define GPUPERF_REPORT_SCREENS_HISTORY_H

#include "moment.h"

#define GP_HISTORY_BUCKETS 512

struct gp_share {
    int64_t busy_ns;
    int64_t known_ns; // The whole. 0 if nothing is known.
};

struct gp_gpu_history {
    struct gp_share buckets[GP_HISTORY_BUCKETS]; // A ring.
    bool is_used;
};

// Set the first two members, and leave the rest zero.
struct gp_busy_history {
    int64_t origin_ns; // Where bucket 0 begins.
    int64_t bucket_ns;
    int64_t end;                          // The number after the newest bucket's.
    GP_ARRAY(struct gp_gpu_history) gpus; // First for work whose device is unknown, then by id.
};

static inline int64_t gp_device_at(size_t position) {
    return position ? (int64_t)position - 1 : GP_NULL;
}

// Moves on to the moment's end. It also corrects older buckets, which long work may have spanned.
void gp_busy_history_update(struct gp_busy_history *history, const struct gp_moment *moment);
// The sum of one GPU's buckets [first, end), of which any may be out of reach.
struct gp_share gp_busy_history_sum(const struct gp_busy_history *history, size_t position,
                                    int64_t first, int64_t end);
void gp_busy_history_free(struct gp_busy_history *history);

#endif
