// Plans the windows that the options ask for, and turns them into orders for every collector.
// `gpuperf ctl stop` suspends the plan, and `start` runs it anew without its first wait.
#ifndef GPUPERF_RECORD_CONTROL_SCHEDULE_H
#define GPUPERF_RECORD_CONTROL_SCHEDULE_H

#include "../sources.h"
#include "../targets.h"

// Set the first three, and zero the rest.
struct gp_schedule {
    const struct gp_record_options *options;
    struct gp_targets *targets;
    struct gp_sources *sources;
    struct gp_order order;
    bool is_by_ctl;
    bool has_next;
    int64_t next_open_ns;
    int64_t window_count; // Since the plan last started.
    int64_t period_ns;    // When sampling, where the latest period begins.
    unsigned short seed[3];
    bool has_bound; // A window that bounds the whole recording is open.
    int64_t bound;
};

// Call before the command starts.
void gp_schedule_begin(struct gp_schedule *schedule);
void gp_schedule_turn(struct gp_schedule *schedule);
void gp_schedule_start(struct gp_schedule *schedule);
void gp_schedule_stop(struct gp_schedule *schedule);
// Whether the last window that was planned has closed.
bool gp_schedule_is_over(const struct gp_schedule *schedule);
// Call once the targets have finished. Says why, if no window ever opened.
void gp_schedule_finish(struct gp_schedule *schedule);

#endif
