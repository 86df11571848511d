// What NVML said of each GPU during a stretch of a trace.
#ifndef GPUPERF_REPORT_LEVELS_H
#define GPUPERF_REPORT_LEVELS_H

#include "gpuperf/levels.h"
#include "gpuperf/selection.h"

// Each figure is NAN if it is not known.
struct gp_level_summary {
    double latest;
    double mean; // Of the readings, which come at a steady rate.
    double most;
    uint64_t bits; // Those that any reading had.
    int64_t readings;
    int64_t latest_ns;
};

struct gp_gpu_levels {
    struct gp_level_summary of[GP_LEVEL_COUNT];
};

// One for each device, and a last, all unknown, for work whose device is unknown. The caller frees
// them.
struct gp_gpu_levels *gp_measure_levels(const struct gp_trace *trace, struct gp_window window);

// "GPU 0"; with the start of its UUID if, in another process, a different GPU has that number. The
// caller frees it.
char *gp_name_gpu(const struct gp_trace *trace, int64_t device);

#endif
