// Removes a recording's own oldest files, and never any other.
#include "series.h"

#include <unistd.h>

void gp_series_add(struct gp_series *series, char *path, const struct gp_part_totals *totals) {
    GP_PUSH(series->files, (struct gp_series_file){path, *totals});
}

void gp_series_prune(struct gp_series *series, int64_t most_files, int64_t most_bytes) {
    struct gp_series_file *files = series->files.items;
    int64_t bytes = 0;
    for (size_t i = 0; i < series->files.count; i++) {
        bytes += files[i].totals.bytes;
    }
    while (series->files.count &&
           ((int64_t)series->files.count > most_files || bytes > most_bytes)) {
        bytes -= files->totals.bytes;
        unlink(files->path);
        free(files->path);
        memmove(files, files + 1, --series->files.count * sizeof *files);
        series->removed++;
    }
}

void gp_series_free(struct gp_series *series) {
    for (size_t i = 0; i < series->files.count; i++) {
        free(series->files.items[i].path);
    }
    free(series->files.items);
}
