// Keeps a table with a row for each GPU of a large job on one screen.
#ifndef GPUPERF_JOB_EXTREMES_H
#define GPUPERF_JOB_EXTREMES_H

#include "table/page.h"

// Takes each row's figure, or GP_NULL where there is no row. In text with many rows, it makes all
// but the least, the median and the greatest GP_NULL too. Returns how many it hid.
size_t gp_keep_extremes(const struct gp_page *page, int64_t *figures, size_t count);
// Follows the table, if that hid any.
void gp_note_extremes(struct gp_page *page, size_t hidden, const char *figure);

#endif
