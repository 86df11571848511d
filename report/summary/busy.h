// How long each GPU was doing anything: the exact union of its selected work, clipped to the
// window.
#ifndef GPUPERF_REPORT_BUSY_H
#define GPUPERF_REPORT_BUSY_H

#include "gpuperf/selection.h"

#define GP_BUSY_STRETCHES (1 << 19)

struct gp_busy {
    int64_t first_ns; // GP_NULL if the device did no timed work.
    int64_t last_ns;
    int64_t busy_ns;
    int64_t idle_ns; // Between the first and the last, less what was not recorded.
};

// One for each device, and a last for work whose device is unknown. The caller frees them. Each
// thread holds about `most_stretches` stretches of time, and reads chunks again if it needs more.
struct gp_busy *gp_measure_busy(const struct gp_selection *selection, size_t most_stretches);

#endif
