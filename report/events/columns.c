// Derives a kind's flat columns from the schema.
#include "events/columns.h"

#include <stdio.h>

enum {
    FROM_PROCESS = -1,
    FROM_CALL_THREAD = -2,
    FROM_CALL_NAME = -3
};

int gp_event_column_named(const gp_event_columns *columns, const char *name) {
    for (size_t i = 0; i < columns->count; i++) {
        if (strcmp(columns->items[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

// Of two columns with one name the later stays, which is the kind's own field.
static void add(gp_event_columns *columns, struct gp_event_column column, const char *name) {
    const char *unit = column.type == GP_TYPE_TIME || column.type == GP_TYPE_DURATION ? "_ns" : "";
    snprintf(column.name, sizeof column.name, "%s%s", name, unit);
    int twin = gp_event_column_named(columns, column.name);
    if (twin >= 0 && columns->items) {
        columns->items[twin] = column;
    } else {
        GP_PUSH(*columns, column);
    }
}

static struct gp_event_column follow(struct gp_event_column column, int field) {
    enum gp_kind kind = gp_types[column.type].refers_to;
    column.steps[column.step_count].kind = kind;
    column.steps[column.step_count].field = field;
    column.step_count++;
    column.type = gp_kinds[kind].fields[field].type;
    return column;
}

// "thread" becomes "tid", and "end_thread" "end_tid".
static void add_thread(gp_event_columns *columns, struct gp_event_column column, const char *name) {
    const char *word = strstr(name, "thread");
    char *renamed = gp_format("%.*stid", (int)(word ? (size_t)(word - name) : strlen(name)), name);
    add(columns, follow(column, GP_FIELD(thread, tid)), renamed);
    free(renamed);
}

static void add_field(gp_event_columns *columns, int field, enum gp_type type, const char *name) {
    struct gp_event_column column = {.field = field, .type = type};
    if (type == GP_TYPE_FRAME && strcmp(name, "instruction") == 0) {
        add(columns, follow(column, GP_FIELD(frame, file)), "file");
        add(columns, follow(column, GP_FIELD(frame, line)), "line");
        add(columns, follow(column, GP_FIELD(frame, address)), "offset");
        add(columns, follow(column, GP_FIELD(frame, instruction)), name);
        return;
    }
    switch (type) {
    case GP_TYPE_PROCESS:
        add(columns, follow(column, GP_FIELD(process, id)), name);
        add(columns, follow(column, GP_FIELD(process, pid)), "pid");
        add(columns, follow(column, GP_FIELD(process, rank)), "rank");
        break;
    case GP_TYPE_THREAD:
        add_thread(columns, column, name);
        break;
    case GP_TYPE_DEVICE:
        add(columns, follow(column, GP_FIELD(device, ordinal)), name);
        break;
    case GP_TYPE_STREAM:
        add(columns, follow(follow(column, GP_FIELD(stream, device)), GP_FIELD(device, ordinal)),
            "device");
        add(columns, follow(column, GP_FIELD(stream, context)), "context");
        add(columns, follow(column, GP_FIELD(stream, number)), name);
        break;
    case GP_TYPE_SHAPE:
        for (int part = GP_FIELD(shape, id) + 1; part < gp_kinds[GP_SHAPE].field_count; part++) {
            add(columns, follow(column, part), gp_kinds[GP_SHAPE].fields[part].name);
        }
        break;
    default:
        if (gp_is_reference(type) && type != GP_TYPE_TEXT) {
            column.type = GP_TYPE_NUMBER;
        }
        add(columns, column, name);
    }
}

static void add_role(gp_event_columns *columns, enum gp_kind kind, enum gp_role role) {
    int field = gp_field_with_role(kind, role);
    if (field >= 0) {
        const struct gp_field *info = &gp_kinds[kind].fields[field];
        add_field(columns, field, info->type, info->name);
    }
}

gp_event_columns gp_event_columns_of(enum gp_kind kind) {
    gp_event_columns columns = {0};
    if (gp_is_streamed(kind)) {
        add_role(&columns, kind, GP_ROLE_START);
        add_role(&columns, kind, GP_ROLE_DURATION);
        add_role(&columns, kind, GP_ROLE_NAME);
        add_role(&columns, kind, GP_ROLE_CORRELATION);
        add_field(&columns, FROM_PROCESS, GP_TYPE_PROCESS, "process");
        if (kind != GP_API && gp_field_with_role(kind, GP_ROLE_CORRELATION) >= 0) {
            add_field(&columns, FROM_CALL_THREAD, GP_TYPE_THREAD, "thread");
            add_field(&columns, FROM_CALL_NAME, GP_TYPE_TEXT, "api");
        }
    }
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        const struct gp_field *info = &gp_kinds[kind].fields[field];
        add_field(&columns, field, info->type, info->name);
    }
    return columns;
}

static int64_t first_value(const struct gp_event *event, int field) {
    switch (field) {
    case FROM_PROCESS:
        return event->process;
    case FROM_CALL_THREAD:
        return event->call_thread;
    case FROM_CALL_NAME:
        return event->call_name;
    default:
        return event->fields[field];
    }
}

int64_t gp_event_value(const struct gp_trace *trace, const struct gp_event_column *column,
                       const struct gp_event *event) {
    int64_t value = first_value(event, column->field);
    for (int step = 0; step < column->step_count; step++) {
        const int64_t *row = gp_trace_row(trace, column->steps[step].kind, value);
        value = row[column->steps[step].field];
    }
    if (column->type == GP_TYPE_TIME && value != GP_NULL) {
        int64_t origin_ns = gp_trace_start_ns(trace);
        return origin_ns == GP_NULL ? GP_NULL : value - origin_ns;
    }
    return value;
}
