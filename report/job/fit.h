// Relates two clocks by the ends of the collectives that a rank on each took part in.
#ifndef GPUPERF_JOB_FIT_H
#define GPUPERF_JOB_FIT_H

#include "attendances.h"

// One rank's attendances on one communicator, in order.
struct gp_lane {
    const struct gp_attendance *items;
    size_t count;
};

// The correction that takes `own` onto the clock of `other`. It has no matches if the lanes cannot
// be paired beyond doubt, or if their ends do not keep together.
struct gp_correction gp_fit_clock(struct gp_lane own, struct gp_lane other, int64_t pivot_ns);

#endif
