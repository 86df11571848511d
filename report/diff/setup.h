// How the two runs differed, other than in their work: GPU, driver, command, the way of recording.
#ifndef GPUPERF_DIFF_SETUP_H
#define GPUPERF_DIFF_SETUP_H

#include "table/page.h"

// A table of the facts that differ.
void gp_print_setup_differences(struct gp_page *page, const struct gp_selection *left,
                                const struct gp_selection *right);
// Says so if either holds a stretch of time, and not a whole run or a number of steps.
void gp_print_caution_on_cuts(struct gp_page *page, const struct gp_selection *a,
                              const struct gp_selection *b);

#endif
