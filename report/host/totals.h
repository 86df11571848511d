// The host's figures in `stat`.
#ifndef GPUPERF_REPORT_HOST_TOTALS_H
#define GPUPERF_REPORT_HOST_TOTALS_H

#include "totals/figures.h"

// Each event's total, and the CPU samples and switches.
void gp_give_host_figures(struct gp_totals *totals, const struct gp_selection *selection);

#endif
