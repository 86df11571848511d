// Which parts of a run `record` keeps. All zeros is the whole of it.
#ifndef GPUPERF_WINDOWS_H
#define GPUPERF_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

#define GP_LONGEST_STEP_NAME 255

// For a value whose default is not 0.
struct gp_optional {
    bool is_given;
    int64_t value;
};

struct gp_window_options {
    bool is_paused;
    int64_t start_at_ns; // On the wall clock.
    int64_t delay_ns;
    int64_t duration_ns;
    struct gp_optional warmup_ns;
    const char *step;
    const char *range;
    bool by_profiler_api;
    int64_t skip;
    int64_t warmup_steps;
    int64_t steps;
    struct gp_optional repeat; // 0 for no limit.
    double sampled_share;
};

// Whether the program's own code opens the windows.
static inline bool gp_is_triggered(const struct gp_window_options *options) {
    return options->step || options->range || options->by_profiler_api;
}

static inline bool gp_has_windows(const struct gp_window_options *options) {
    return options->is_paused || options->start_at_ns || options->delay_ns ||
           options->duration_ns || options->warmup_ns.is_given || options->sampled_share > 0 ||
           gp_is_triggered(options);
}

#endif
