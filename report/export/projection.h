// Draws ranges on the GPU's timeline: each from the start of the first to the end of the last of a
// run of consecutive work on one lane that was launched within it. Such slices always nest.
#ifndef GPUPERF_EXPORT_PROJECTION_H
#define GPUPERF_EXPORT_PROJECTION_H

#include "export/calls.h"

// One lane's open ranges. All zeros is a valid start.
struct gp_projection {
    struct gp_scope *scope;
    int64_t starts_ns[GP_DEEPEST_SCOPE]; // By depth.
    // Held back until the ranges that end with it are drawn, since they must come first.
    struct gp_slice work;
    bool has_work;
};

// Draws a lane's next slice, which was launched within `scope`. NULL for both ends the lane.
void gp_project(struct gp_projection *lane, const struct gp_canvas *canvas,
                const struct gp_slice *work, struct gp_scope *scope);

#endif
