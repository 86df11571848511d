// Where in the program each row was asked for, and the join from a replayed graph node to the call
// that captured it.
#ifndef GPUPERF_REPORT_ORIGINS_H
#define GPUPERF_REPORT_ORIGINS_H

#include "view.h"

// Columns for the rows of one view: a thread, a moment on it, and its stack then.
struct gp_places {
    int64_t *threads;
    int64_t *times;
    int64_t *stacks;
};

// Every place is unknown at first.
struct gp_places gp_places_create(const struct gp_view *view);
void gp_places_free(struct gp_places *places);

// Whether any of the view's rows could have an origin.
bool gp_view_has_origins(const struct gp_view *view);
// Rows with no origin keep their places.
void gp_places_move_to_origins(struct gp_places *places, struct gp_view *view);

#endif
