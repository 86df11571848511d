// What each group of a sampled trace would hold had the whole run been recorded.
#ifndef GPUPERF_REPORT_ESTIMATES_H
#define GPUPERF_REPORT_ESTIMATES_H

#include "groups.h"

enum gp_estimated {
    GP_ESTIMATED_CALLS,
    GP_FEWEST_CALLS,
    GP_MOST_CALLS,
    GP_ESTIMATED_NS,
    GP_LEAST_NS,
    GP_MOST_NS,
    GP_ESTIMATED_COUNT,
};

// Any may be GP_NULL.
struct gp_group_estimates {
    int64_t values[GP_ESTIMATED_COUNT];
};

// One for each group, which the caller frees. Reads the trace again. A process that was not
// sampled counts as it was seen.
struct gp_group_estimates *gp_estimate_groups(const struct gp_selection *selection,
                                              struct gp_groups *groups);

#endif
