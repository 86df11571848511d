// Puts one step beside another of its process, name by name.
#ifndef GPUPERF_STEPS_CONTRAST_H
#define GPUPERF_STEPS_CONTRAST_H

#include "steps/steps.h"

enum gp_contrast_side {
    GP_SLOW,
    GP_USUAL_STEP,
};

struct gp_contrast_row {
    enum gp_kind kind;
    int64_t name;
    int64_t calls[2]; // By side.
    int64_t ns[2];
};

struct gp_contrast {
    const struct gp_step *steps[2]; // By side, among the selection's steps.
    // GPU work is that which the step launched. Calls and ranges are on the host, and count for as
    // long as they overlap its wall time. The greatest excess is first. The caller frees `items`.
    GP_ARRAY(struct gp_contrast_row) rows;
};

// Fills the rows of each, in one pass.
void gp_contrast_steps(const struct gp_selection *selection, struct gp_contrast *contrasts,
                       size_t count);

#endif
