// The present place's screen. Reading the trace for it may take a while; ranking, searching and
// laying it out again do not.
#ifndef GPUPERF_REPORT_SCREENS_BODY_H
#define GPUPERF_REPORT_SCREENS_BODY_H

#include "group/report.h"
#include "place.h"
#include "sheet.h"

struct gp_body_row {
    size_t line;
    size_t heading_line;
    size_t list;
    size_t group;
};

// All zeros is an empty one.
struct gp_body {
    struct gp_selection selection;
    struct gp_report reports[GP_MOST_LISTS];
    size_t list_count;
    gp_sheet sheet;
    GP_ARRAY(struct gp_body_row) rows;
};

// The path and the selection must stay as they are until the body is read again or freed.
void gp_body_read(struct gp_body *body, const gp_path *path, const struct gp_selection *whole);
// A digest is cut to the model's height, and each list to its limit.
void gp_body_lay_out(struct gp_body *body, const struct gp_place *place,
                     const struct gp_listing *model);
// The row's value of its list's first key, in words; NULL if it has none. The caller frees it.
char *gp_body_name(const struct gp_body *body, const struct gp_body_row *row);
void gp_body_free(struct gp_body *body);

#endif
