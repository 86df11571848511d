// Looks at where blocked threads are. A sample at every switch would need privileges, and cost the
// target each time; a thread that stays blocked can be read from outside at leisure.
#ifndef GPUPERF_RECORD_PERF_WAITS_H
#define GPUPERF_RECORD_PERF_WAITS_H

#include "gpuperf/map.h"
#include "records.h"

struct gp_watched_thread;

// All zeros is empty.
struct gp_waits {
    struct gp_map positions; // By tid.
    GP_ARRAY(struct gp_watched_thread) threads;
};

static inline bool gp_is_switch(const struct gp_perf_record *record) {
    return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static inline bool gp_is_switch_out(const struct gp_perf_record *record) {
    return gp_is_switch(record) && (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
}

static inline bool gp_is_block(const struct gp_perf_record *record) {
    return gp_is_switch_out(record) && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}

// Takes any record, in any order.
void gp_waits_follow(struct gp_waits *waits, const struct gp_perf_record *record);
// A GP_RECORD_WAIT with no time yet, for a thread that has been blocked for a while and was not
// looked at; or NULL if there is none. The caller frees it.
struct gp_perf_record *gp_waits_next(struct gp_waits *waits, int64_t now_ns);
void gp_waits_free(struct gp_waits *waits);

#endif
