// Where the user is. Opening a row goes to a new place, whose filter is added to those of the
// places that led there.
#ifndef GPUPERF_REPORT_SCREENS_PLACE_H
#define GPUPERF_REPORT_SCREENS_PLACE_H

#include "group/metrics.h"
#include "scan/filter.h"
#include "screens.h"

#define GP_LONGEST_SEARCH 255

struct gp_place {
    const struct gp_screen *screen;
    struct gp_filter filter;       // Its glob is owned. The first place has none.
    const struct gp_metric *order; // NULL for the total.
    bool is_by_name;
    bool is_reversed;
    char search[GP_LONGEST_SEARCH + 1]; // Only the rows whose names hold this are shown.
    size_t cursor;                      // A row; or on a screen with no rows, nothing.
    char *followed; // The name of the row that the cursor stays on as rows move, or NULL.
    size_t followed_list;
    size_t top_line; // The first that is in view.
};

// The last is the present one.
typedef GP_ARRAY(struct gp_place) gp_path;

// Copies the filter's glob. `filter` is NULL for the first place.
void gp_path_enter(gp_path *path, const struct gp_screen *screen, const struct gp_filter *filter);
void gp_path_leave(gp_path *path);

// The rows of `whole` that pass every filter on the path. Its filters.items are the caller's to
// free; the rest is borrowed.
struct gp_selection gp_path_narrow(const gp_path *path, const struct gp_selection *whole);
// "process=42 python > kernel=gemm", safe for a terminal. The caller frees it.
char *gp_path_describe(const gp_path *path, int width);

#endif
