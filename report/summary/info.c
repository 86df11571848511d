// `info`: everything that a trace says about itself.
#include "gpuperf/report.h"

#include <inttypes.h>

#include "gpuperf/map.h"
#include "job/clocks.h"
#include "job/ranks.h"
#include "parts.h"
#include "sections.h"
#include "windows.h"

// A pool that grows and shrinks all day must not bury the rest.
#define THREAD_CHANGES_IN_TEXT 20

static void print_files(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"bytes", "size", .type = GP_CELL_BYTES},
        {"closed", "closed", .type = GP_CELL_FLAG},
        {"being_written", "being written", .type = GP_CELL_FLAG},
        {"skipped_bytes", "unreadable", .type = GP_CELL_BYTES},
        {"damaged_rows", "damaged records", .type = GP_CELL_COUNT},
        {"unknown_rows", "unknown records", .type = GP_CELL_COUNT},
        {"path", "file", .type = GP_CELL_PROSE},
    };
    int64_t nothing = gp_page_is_text(page) ? GP_NULL : 0;
    struct gp_table table = GP_BEGIN_TABLE(page, "files", "Files", columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < gp_limited(page, gp_trace_file_count(trace)); i++) {
        struct gp_file_health file = gp_trace_file_health(trace, i);
        gp_cell_number(&table, file.size);
        gp_cell_number(&table, file.is_closed);
        gp_cell_number(&table, file.is_being_written ? true : nothing);
        gp_cell_number(&table, file.skipped_bytes ? file.skipped_bytes : nothing);
        gp_cell_number(&table, file.damaged_rows ? file.damaged_rows : nothing);
        gp_cell_number(&table, file.unknown_rows ? file.unknown_rows : nothing);
        gp_cell_text(&table, file.name);
    }
    gp_table_end(&table);
}

static void print_devices(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"device", "GPU", .type = GP_CELL_NUMBER},
        {"name", "name", .type = GP_CELL_TEXT},
        {"compute_capability", "compute", .type = GP_CELL_TEXT},
        {"sm_count", "SMs", .type = GP_CELL_COUNT},
        {"memory_bytes", "memory", .type = GP_CELL_BYTES},
        {"uuid", "UUID", .type = GP_CELL_TEXT, .sacrifice = 1},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "devices", "Devices", columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < gp_limited(page, gp_trace_count(trace, GP_DEVICE)); i++) {
        const struct gp_device_row *device = GP_GET(trace, device, i);
        char *capability =
            gp_format("%" PRId64 ".%" PRId64, device->compute_major, device->compute_minor);
        gp_cell_number(&table, device->ordinal);
        gp_cell_string(&table, trace, device->name);
        gp_cell_text(&table,
                     device->compute_major < 0 || device->compute_minor < 0 ? NULL : capability);
        gp_cell_number(&table, device->sm_count);
        gp_cell_number(&table, device->memory);
        gp_cell_string(&table, trace, device->uuid);
        free(capability);
    }
    gp_table_end(&table);
}

static void print_properties(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"pid", "pid", .type = GP_CELL_NUMBER},
        {"name", "name", .type = GP_CELL_TEXT},
        {"value", "value", .type = GP_CELL_PROSE},
    };
    struct gp_table table =
        GP_BEGIN_TABLE(page, "properties", "Versions and settings", columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < gp_limited(page, gp_trace_count(trace, GP_PROPERTY)); i++) {
        const struct gp_property_row *property = GP_GET(trace, property, i);
        gp_cell_number(&table, GP_GET(trace, process, property->process)->pid);
        gp_cell_string(&table, trace, property->name);
        gp_cell_string(&table, trace, property->value);
    }
    gp_table_end(&table);
}

static void print_thread_counts(struct gp_page *page, const struct gp_survey *survey) {
    static const struct gp_table_column columns[] = {
        {"pid", "pid", .type = GP_CELL_NUMBER},
        {"time_ns", "from", .type = GP_CELL_TIME},
        {"threads", "threads", .type = GP_CELL_COUNT},
    };
    size_t most = gp_page_is_text(page) && !page->listing.limit ? THREAD_CHANGES_IN_TEXT
                                                                : gp_limited(page, SIZE_MAX);
    struct gp_table table =
        GP_BEGIN_TABLE(page, "thread_counts", "Threads over time", columns, GP_ROWS);
    size_t changes = 0;
    for (size_t i = 0; i < survey->thread_counts.count; i++) {
        const struct gp_thread_count *now = &survey->thread_counts.items[i];
        bool is_change =
            i == 0 || now->process != now[-1].process || now->threads != now[-1].threads;
        if (is_change && changes++ < most) {
            gp_cell_number(&table, GP_GET(survey->trace, process, now->process)->pid);
            gp_cell_time(&table, survey->trace, now->time_ns);
            gp_cell_number(&table, now->threads);
        }
    }
    gp_table_end(&table);
    if (changes > most) {
        gp_page_paragraph(page, GP_FAINT, "%zu more changes; --limit %zu shows all.",
                          changes - most, changes);
    }
}

static void print_driver_threads(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"pid", "pid", .type = GP_CELL_NUMBER},
        {"tid", "thread", .type = GP_CELL_NUMBER},
        {"name", "name", .type = GP_CELL_TEXT},
        {"stage", "added at", .type = GP_CELL_PROSE},
    };
    struct gp_table table = GP_BEGIN_TABLE(
        page, "driver_threads", "Threads that CUDA or gpuperf added", columns, GP_SPARSE_ROWS);
    size_t room = gp_limited(page, SIZE_MAX);
    for (size_t i = 0; room && i < gp_trace_count(trace, GP_THREAD); i++) {
        const struct gp_thread_row *thread = GP_GET(trace, thread, i);
        if (thread->driver_stage != GP_NULL) {
            gp_cell_number(&table, GP_GET(trace, process, thread->process)->pid);
            gp_cell_number(&table, thread->tid);
            gp_cell_string(&table, trace, thread->name);
            gp_cell_string(&table, trace, thread->driver_stage);
            room--;
        }
    }
    gp_table_end(&table);
}

void gp_print_info(const struct gp_selection *selection, const struct gp_listing *listing) {
    struct gp_survey survey = gp_survey_of(selection);
    const struct gp_trace *trace = survey.trace;
    struct gp_health health = gp_health_of(trace);
    struct gp_page page;
    gp_page_open(&page, listing, true);
    gp_print_recordings(&page, trace);
    gp_print_counts(&page, &survey, &health);
    print_files(&page, trace);
    print_devices(&page, trace);
    print_properties(&page, trace);
    gp_print_processes(&page, trace);
    if (listing->format == GP_FORMAT_JSON) {
        gp_put_job(&page.json, trace);
    }
    gp_print_clocks(&page, trace);
    gp_print_parts(&page, trace);
    gp_print_windows(&page, trace);
    gp_print_recorded_time(&page, selection);
    print_thread_counts(&page, &survey);
    print_driver_threads(&page, trace);
    gp_print_losses(&page, trace, &health);
    gp_print_notices(&page, trace);
    gp_print_evidence(&page, &survey);
    gp_page_close(&page);
    gp_health_free(&health);
    gp_survey_free(&survey);
}

// What this version knows of a field, which a trace from a later one may not have a meaning for.
static const char *meaning_of(const struct gp_schema_row *row) {
    bool is_known = row->kind_id >= 0 && row->kind_id < GP_KIND_COUNT && row->field_id >= 0 &&
                    row->field_id <= INT16_MAX;
    int field = is_known ? gp_field_with_id(row->kind_id, (int)row->field_id) : -1;
    return field < 0 ? NULL : gp_kinds[row->kind_id].fields[field].meaning;
}

void gp_print_schema(const struct gp_trace *trace, const struct gp_listing *listing) {
    static const struct gp_table_column columns[] = {
        {"kind_id", "id", .type = GP_CELL_NUMBER},
        {"kind", "kind", .type = GP_CELL_TEXT},
        {"field_id", "id", .type = GP_CELL_NUMBER},
        {"field", "field", .type = GP_CELL_TEXT},
        {"type", "type", .type = GP_CELL_TEXT},
        {"role", "role", .type = GP_CELL_TEXT},
        {"meaning", "meaning", .type = GP_CELL_PROSE, .sacrifice = 1},
    };
    struct gp_page page;
    gp_page_open(&page, listing, false);
    struct gp_table table = GP_BEGIN_TABLE(&page, "fields", NULL, columns, GP_ROWS);
    struct gp_interner seen = {0}; // Every file brings a copy.
    size_t most = gp_limited(&page, SIZE_MAX);
    for (size_t i = 0; i < gp_trace_count(trace, GP_SCHEMA) && seen.entries.count < most; i++) {
        const struct gp_schema_row *row = GP_GET(trace, schema, i);
        size_t known = seen.entries.count;
        if ((size_t)gp_intern(&seen, row, sizeof *row) == known) {
            gp_cell_number(&table, row->kind_id);
            gp_cell_string(&table, trace, row->kind);
            gp_cell_number(&table, row->field_id);
            gp_cell_string(&table, trace, row->field);
            gp_cell_string(&table, trace, row->type);
            gp_cell_string(&table, trace, row->role);
            gp_cell_text(&table, meaning_of(row));
        }
    }
    gp_interner_free(&seen);
    gp_table_end(&table);
    gp_page_close(&page);
}
