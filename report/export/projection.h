// Draws ranges on the GPU's timeline: each from the start of the first to the end of the last of a
// run of consecutive work on one lane that was launched within it. Such slices always nest.
#ifndef GPUPERF_EXPORT_PROJECTION_H
#define GPUPERF_EXPORT_PROJECTION_H

#include "export/calls.h"

// One lane's open ranges. All zeros is a valid start.
struct gp_projection {
    struct gp_scope *scope;
    int64_t end_ns; // Of the latest work.
    // Slices that start together must be drawn from the outside in. So the ranges that one piece of
    // work opens, and that work, wait here as a group until the outermost's end is known.
    GP_ARRAY(struct gp_slice) waiting;
    struct {
        size_t position; // In `waiting`.
        bool leads_group;
    } levels[GP_DEEPEST_SCOPE];
};

// Draws a lane's next slice, which was launched within `scope`.
void gp_project(struct gp_projection *lane, const struct gp_canvas *canvas,
                const struct gp_slice *work, struct gp_scope *scope);
// Draws what is still open, and releases what the lane holds.
void gp_projection_finish(struct gp_projection *lane, const struct gp_canvas *canvas);

#endif
