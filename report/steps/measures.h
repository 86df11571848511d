// What the selected rows add up to in each step.
#ifndef GPUPERF_STEPS_MEASURES_H
#define GPUPERF_STEPS_MEASURES_H

#include "group/groups.h"
#include "steps/steps.h"

// For each step, how much of its wall time its process had selected work running on any GPU. The
// caller frees them.
int64_t *gp_measure_step_busy(const struct gp_selection *selection, const struct gp_steps *steps);

// Groups as `plan` says, with a last key more: `buckets` gives its value for each of the
// selection's steps. Rows in no step, or in one whose bucket is GP_NULL, are left out. The plan
// must have room for that key.
struct gp_groups gp_group_by_steps(const struct gp_selection *selection, const struct gp_plan *plan,
                                   const int64_t *buckets);

// Whether all of the step's wall time is in the selection's window.
bool gp_step_is_in_window(const struct gp_step *step, const struct gp_selection *selection);

#endif
