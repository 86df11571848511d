// When a row began and ended, whatever its kind. A row belongs to the part in which it ended.
#ifndef GPUPERF_RECORD_RING_TIMING_H
#define GPUPERF_RECORD_RING_TIMING_H

#include "gpuperf/memory.h"
#include "gpuperf/schema.h"

struct gp_period {
    int64_t start_ns;
    int64_t end_ns;
};

// Rows of one kind and process that reached the recorder together.
struct gp_timed_rows {
    enum gp_kind kind;
    int64_t process;
    const int64_t *values;
    size_t count;
    int64_t arrived_ns; // Stands in for a time that a row lacks.
    int start_field;    // Each is -1 if the kind has none.
    int duration_field;
};

static inline struct gp_timed_rows gp_timed_rows_of(const struct gp_chunk_row *summary,
                                                    const int64_t *values, int64_t arrived_ns) {
    return (struct gp_timed_rows){summary->kind,
                                  summary->process,
                                  values,
                                  summary->rows,
                                  arrived_ns,
                                  gp_field_with_role(summary->kind, GP_ROLE_START),
                                  gp_field_with_role(summary->kind, GP_ROLE_DURATION)};
}

static inline const int64_t *gp_row_at(const struct gp_timed_rows *rows, size_t position) {
    return rows->values + position * gp_kinds[rows->kind].field_count;
}

static inline struct gp_period gp_period_at(const struct gp_timed_rows *rows, size_t position) {
    const int64_t *row = gp_row_at(rows, position);
    int64_t start_ns = rows->start_field < 0 ? GP_NULL : row[rows->start_field];
    int64_t duration_ns = rows->duration_field < 0 ? 0 : row[rows->duration_field];
    if (start_ns == GP_NULL) {
        return (struct gp_period){rows->arrived_ns, rows->arrived_ns};
    }
    return (struct gp_period){start_ns, duration_ns == GP_NULL ? GP_MAX(start_ns, rows->arrived_ns)
                                                               : start_ns + duration_ns};
}

// Whether rows of the kind run on the GPU, or in its streams, some time after their call.
static inline bool gp_is_launched(enum gp_kind kind) {
    return gp_kinds[kind].class == GP_CLASS_GPU_WORK || kind == GP_GRAPH || kind == GP_CALLBACK;
}

#endif
