// One kind as a table, for the exports to databases. A streamed kind gives its selected rows in
// time order; definitions and notes give all of theirs.
#ifndef GPUPERF_EXPORT_TABLE_H
#define GPUPERF_EXPORT_TABLE_H

#include "events/columns.h"
#include "export/export.h"

struct gp_kind_table {
    struct gp_export *job;
    enum gp_kind kind;
    gp_event_columns columns;
    int64_t *values; // The current row: one for each column.
    struct gp_merge *merge;
    size_t position;
    char *label;
};

// False for the kinds that only serve the file format, or that the columns already spell out.
bool gp_kind_is_exported(enum gp_kind kind);

struct gp_kind_table gp_kind_table_open(struct gp_export *job, enum gp_kind kind);
// Fills `values`, in which a real that is not finite is unknown. False after the last row.
bool gp_kind_table_next(struct gp_kind_table *table);
void gp_kind_table_close(struct gp_kind_table *table);

#endif
