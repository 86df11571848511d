// A kind's rows as flat columns of numbers and text, with references resolved: a thread becomes its
// tid, a stream its device and number, a shape its fields. `script` and the table exports show
// these, so a field added to the schema appears in all of them.
#ifndef GPUPERF_EVENTS_COLUMNS_H
#define GPUPERF_EVENTS_COLUMNS_H

#include "events/merge.h"
#include "gpuperf/memory.h"

struct gp_event_column {
    char name[48];
    enum gp_type type; // GP_TYPE_TEXT is the only reference.
    int field;         // Where the value starts from: a position in the row, or below 0, a join.
    int step_count;    // The definitions that it is then looked up in.
    struct {
        enum gp_kind kind;
        int field;
    } steps[2];
};

typedef GP_ARRAY(struct gp_event_column) gp_event_columns;

// The caller frees `items`.
gp_event_columns gp_event_columns_of(enum gp_kind kind);
// The position of the column with that name, or -1.
int gp_event_column_named(const gp_event_columns *columns, const char *name);

// Times are relative to the trace's start.
int64_t gp_event_value(const struct gp_trace *trace, const struct gp_event_column *column,
                       const struct gp_event *event);

#endif
