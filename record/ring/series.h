// The dumps or rotated files that this recording has made, of which only the newest stay.
#ifndef GPUPERF_RECORD_RING_SERIES_H
#define GPUPERF_RECORD_RING_SERIES_H

#include "excerpt.h"

struct gp_series_file {
    char *path;
    struct gp_part_totals totals;
};

// All zeros is empty.
struct gp_series {
    GP_ARRAY(struct gp_series_file) files; // Oldest first.
    int64_t removed;
};

// Takes over the path.
void gp_series_add(struct gp_series *series, char *path, const struct gp_part_totals *totals);
// Removes the oldest files until the rest are within both limits.
void gp_series_prune(struct gp_series *series, int64_t most_files, int64_t most_bytes);
void gp_series_free(struct gp_series *series);

#endif
