// The stretch of a trace that the screens show: the last seconds of a running recording, or all
// that was selected of a saved one.
#ifndef GPUPERF_REPORT_SCREENS_MOMENT_H
#define GPUPERF_REPORT_SCREENS_MOMENT_H

#include "gpuperf/memory.h"
#include "summary/levels.h"

// Work is timed only when it ends. Until then nobody knows whether its GPU is busy with it.
struct gp_unfinished_work {
    int64_t device; // Or GP_NULL.
    int64_t name;
    struct gp_window span;
};

struct gp_moment {
    const struct gp_trace *trace; // NULL until there is one.
    const struct gp_selection *selection;
    struct gp_window window; // Within the trace.
    bool is_live;
    struct gp_gpu_levels *levels;
    GP_ARRAY(struct gp_unfinished_work) unfinished;
    GP_ARRAY(struct gp_window) blind; // When tracing had broken off.
};

// The selection must outlive the moment.
struct gp_moment gp_moment_of(const struct gp_selection *selection, bool is_live);
void gp_moment_free(struct gp_moment *moment);

// The part of the trace's time that the selection asks for, or else the part that was recorded: a
// dump may hold the last seconds of weeks.
struct gp_window gp_selected_time(const struct gp_selection *selection);

// For how much of `span` the trace knows what the device did. `device` may be GP_NULL.
int64_t gp_moment_known_ns(const struct gp_moment *moment, int64_t device, struct gp_window span);

#endif
