// Reads a kind's rows into its flat columns.
#include "export/table.h"

#include <math.h>

bool gp_kind_is_exported(enum gp_kind kind) {
    return kind != GP_CHUNK && kind != GP_STRING && kind != GP_SCHEMA && kind != GP_SHAPE &&
           kind != GP_CUBIN;
}

struct gp_kind_table gp_kind_table_open(struct gp_export *job, enum gp_kind kind) {
    struct gp_kind_table table = {.job = job, .kind = kind, .columns = gp_event_columns_of(kind)};
    table.values = gp_allocate(table.columns.count, sizeof *table.values);
    if (gp_is_streamed(kind)) {
        table.label = gp_format("Exporting %s rows", gp_kinds[kind].name);
        struct gp_merge_options events = job->events;
        events.kinds = GP_KIND_BIT(kind);
        events.joins_calls = kind != GP_API;
        events.progress_label = table.label;
        table.merge = gp_merge_create(&events);
    }
    return table;
}

bool gp_kind_table_next(struct gp_kind_table *table) {
    const struct gp_trace *trace = table->job->trace;
    struct gp_event held = {.kind = table->kind};
    const struct gp_event *event = NULL;
    if (table->merge) {
        event = gp_merge_next(table->merge);
        table->job->written += event != NULL;
    } else if (table->position < gp_trace_count(trace, table->kind)) {
        held.fields = gp_trace_row(trace, table->kind, (int64_t)table->position++);
        event = &held;
    }
    for (size_t i = 0; event && i < table->columns.count; i++) {
        const struct gp_event_column *column = &table->columns.items[i];
        int64_t value = gp_event_value(trace, column, event);
        bool is_usable = column->type != GP_TYPE_REAL || isfinite(gp_to_real(value));
        table->values[i] = is_usable ? value : GP_NULL;
    }
    return event;
}

void gp_kind_table_close(struct gp_kind_table *table) {
    if (table->merge) {
        gp_merge_free(table->merge);
    }
    free(table->columns.items);
    free(table->values);
    free(table->label);
}
