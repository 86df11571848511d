// Turns runs back into each warp's access, for `script`.
#ifndef GPUPERF_ACCESS_WARPS_H
#define GPUPERF_ACCESS_WARPS_H

#include "events/columns.h"
#include "gpuperf/listing.h"
#include "output/output.h"

#define GP_WARP_LANES 32

// All zeros is ready for the first run.
struct gp_warp {
    struct gp_warp_access_row row;     // Its mask is the whole access's.
    uint64_t addresses[GP_WARP_LANES]; // Of the first warp.
    int64_t given_count;               // Of the warps.
    struct gp_event event;
};

void gp_warp_add_run(struct gp_warp *warp, const struct gp_event *run);

// Whether the runs so far make an access that has not been given.
static inline bool gp_warp_is_ready(const struct gp_warp *warp) {
    return warp->row.continues == 0 && warp->given_count < warp->row.warps;
}

// The next warp's access, or NULL if none is ready.
const struct gp_event *gp_warp_next(struct gp_warp *warp);

// Replaces the columns of a run by those of an access. The new ones have the type GP_TYPE_BLOB.
void gp_warp_change_columns(gp_event_columns *columns);
void gp_warp_put_column(const struct gp_warp *warp, const struct gp_trace *trace,
                        const struct gp_event_column *column, enum gp_format format,
                        struct gp_output *output);

#endif
