// Copies rows from the recording's ids to a file's, and states what the file covers.
#include "excerpt.h"

static int64_t clip(const struct gp_excerpt *excerpt, int64_t ns) {
    return GP_MIN(GP_MAX(ns, excerpt->part.start_ns), excerpt->part.end_ns);
}

static int64_t known_end(const struct gp_excerpt *excerpt) {
    return excerpt->part.end_ns == INT64_MAX ? GP_NULL : excerpt->part.end_ns;
}

static int64_t end_of_open_windows(const struct gp_excerpt *excerpt) {
    int64_t stopped_ns = excerpt->history->stopped_ns;
    return stopped_ns ? clip(excerpt, stopped_ns) : known_end(excerpt);
}

// Makes a definition true of the part, and lets the other parts recognise it.
static void adapt(const struct gp_excerpt *excerpt, enum gp_kind kind, int64_t *row) {
    int64_t identity = (int64_t)((excerpt->history->identity >> 2) + (uint64_t)row[0]);
    if (kind == GP_RECORDING) {
        struct gp_recording_row *recording = (struct gp_recording_row *)row;
        recording->identity = identity;
        recording->end = known_end(excerpt);
    } else if (kind == GP_PROCESS) {
        row[GP_FIELD(process, identity)] = identity;
    } else if (kind == GP_THREAD) {
        row[GP_FIELD(thread, identity)] = identity;
    } else if (kind == GP_STREAM) {
        row[GP_FIELD(stream, identity)] = identity;
    } else if (kind == GP_WINDOW) {
        struct gp_window_row *window = (struct gp_window_row *)row;
        window->first_step = window->start < excerpt->part.start_ns ? GP_NULL : window->first_step;
        window->start = clip(excerpt, window->start);
        window->end =
            window->end == GP_NULL ? end_of_open_windows(excerpt) : clip(excerpt, window->end);
    }
}

static void translate(struct gp_excerpt *excerpt, enum gp_kind kind, int64_t *row);

// Defines it in the file, or updates it there if `own_id` is known.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the longest call stack.
static int64_t copy_definition(struct gp_excerpt *excerpt, enum gp_kind kind,
                               const struct gp_entry *entry, int64_t own_id) {
    if (kind == GP_STRING) {
        return gp_writer_bytes(excerpt->writer, (const char *)entry->content, entry->size);
    }
    int64_t row[GP_MOST_FIELDS];
    memcpy(row, entry->content, entry->size);
    adapt(excerpt, kind, row);
    translate(excerpt, kind, row);
    if (own_id == GP_NULL) {
        return gp_writer_define(excerpt->writer, kind, row);
    }
    row[0] = own_id;
    gp_writer_add(excerpt->writer, kind, GP_NULL, row);
    return own_id;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int64_t own_id_of(struct gp_excerpt *excerpt, enum gp_kind kind, int64_t id) {
    int64_t own_id = id == GP_NULL ? GP_NULL : gp_map_get(&excerpt->ids[kind], id, GP_NULL);
    const struct gp_entry *entry =
        own_id == GP_NULL ? gp_catalogue_entry(excerpt->history->catalogue, kind, id) : NULL;
    if (entry) {
        own_id = copy_definition(excerpt, kind, entry, GP_NULL);
        gp_map_set(&excerpt->ids[kind], id, own_id);
    }
    return own_id;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void translate(struct gp_excerpt *excerpt, enum gp_kind kind, int64_t *row) {
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        enum gp_type type = gp_kinds[kind].fields[field].type;
        if (gp_is_reference(type) && row[field] != GP_NULL) {
            row[field] = own_id_of(excerpt, gp_types[type].refers_to, row[field]);
        }
    }
}

static void copy_row(struct gp_excerpt *excerpt, enum gp_kind kind, int64_t process,
                     const void *original) {
    int64_t own_process = own_id_of(excerpt, GP_PROCESS, process);
    if (own_process == GP_NULL && gp_is_streamed(kind)) {
        return;
    }
    int64_t row[GP_MOST_FIELDS];
    memcpy(row, original, gp_kinds[kind].field_count * sizeof *row);
    if (kind == GP_API) {
        int64_t *last = gp_map_at(&excerpt->last_launches, process, GP_NULL);
        *last = GP_MAX(*last, row[GP_FIELD(api, correlation)]);
    }
    translate(excerpt, kind, row);
    gp_writer_add(excerpt->writer, kind, own_process, row);
}

static bool lives_in_part(const struct gp_excerpt *excerpt, int64_t process) {
    const struct gp_entry *entry =
        gp_catalogue_entry(excerpt->history->catalogue, GP_PROCESS, process);
    if (!entry) {
        return process == GP_NULL;
    }
    const struct gp_process_row *row = (const struct gp_process_row *)entry->content;
    return row->start <= excerpt->part.end_ns &&
           (row->end == GP_NULL || row->end >= excerpt->part.start_ns);
}

// Whether the process that a definition or a note is about, if any, was there in the part.
static bool concerns_part(const struct gp_excerpt *excerpt, enum gp_kind kind, const int64_t *row) {
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        if (gp_kinds[kind].fields[field].type == GP_TYPE_PROCESS) {
            return lives_in_part(excerpt, row[field]);
        }
    }
    return kind != GP_PROCESS || lives_in_part(excerpt, row[0]);
}

// Whether definitions of the kind say something even when no row refers to them.
static bool stands_alone(enum gp_kind kind) {
    return gp_kinds[kind].class == GP_CLASS_DEFINITION && kind != GP_STRING && kind != GP_STREAM &&
           kind != GP_SHAPE && kind != GP_FRAME && kind != GP_STACK;
}

static void offer_definition(struct gp_excerpt *excerpt, enum gp_kind kind,
                             const struct gp_entry *entry) {
    int64_t own_id = gp_map_get(&excerpt->ids[kind], entry->id, GP_NULL);
    if (own_id != GP_NULL) {
        copy_definition(excerpt, kind, entry, own_id);
    } else if (stands_alone(kind) && concerns_part(excerpt, kind, entry->content) &&
               (kind != GP_THREAD || entry->content[GP_FIELD(thread, driver_stage)] != GP_NULL)) {
        own_id_of(excerpt, kind, entry->id);
    }
}

static void offer_shelf(struct gp_excerpt *excerpt, enum gp_kind kind) {
    const struct gp_shelf *shelf = &excerpt->history->catalogue->shelves[kind];
    for (size_t i = 0; i < shelf->entries.count; i++) {
        offer_definition(excerpt, kind, shelf->entries.items[i]);
    }
}

static void offer_note(struct gp_excerpt *excerpt, enum gp_kind kind, const int64_t *row) {
    bool is_old_loss = kind == GP_LOSS && row[GP_FIELD(loss, start)] < excerpt->part.start_ns;
    if (kind != GP_SCHEMA && !is_old_loss && concerns_part(excerpt, kind, row)) {
        copy_row(excerpt, kind, GP_NULL, row);
    }
}

void gp_excerpt_follow(struct gp_excerpt *excerpt, const struct gp_timed_rows *rows) {
    for (size_t i = 0; rows->kind != GP_STRING && i < rows->count; i++) {
        const int64_t *row = gp_row_at(rows, i);
        const struct gp_entry *entry =
            gp_catalogue_entry(excerpt->history->catalogue, rows->kind, row[0]);
        if (gp_kinds[rows->kind].class == GP_CLASS_NOTE) {
            offer_note(excerpt, rows->kind, row);
        } else if (entry) {
            offer_definition(excerpt, rows->kind, entry);
        }
    }
}

static bool has_recording_windows(const struct gp_catalogue *catalogue) {
    const struct gp_shelf *windows = &catalogue->shelves[GP_WINDOW];
    for (size_t i = 0; i < windows->entries.count; i++) {
        if (windows->entries.items[i]->content[GP_FIELD(window, process)] == GP_NULL) {
            return true;
        }
    }
    return false;
}

static void define_part(struct gp_excerpt *excerpt) {
    struct gp_writer *writer = excerpt->writer;
    const struct gp_part *part = &excerpt->part;
    int64_t recording = own_id_of(excerpt, GP_RECORDING, excerpt->history->journal->recording);
    struct gp_part_row row = GP_ROW(part, .recording = recording, .number = part->number,
                                    .start = part->start_ns, .moment = part->moment_ns);
    row.cause = gp_writer_text(writer, part->cause);
    row.reason = gp_writer_text(writer, part->reason);
    excerpt->part_id = gp_define(writer, &row);
    if (!has_recording_windows(excerpt->history->catalogue)) {
        const char *cause = strcmp(part->cause, "rotate") == 0 ? "rotate" : "ring";
        excerpt->window_id =
            gp_define(writer, &GP_ROW(window, .recording = recording, .start = part->start_ns,
                                      .cause = gp_writer_text(writer, cause)));
    }
}

bool gp_excerpt_start(struct gp_excerpt *excerpt, struct gp_history *history, int fd,
                      int64_t size_limit, const struct gp_part *part, struct gp_error *error) {
    *excerpt = (struct gp_excerpt){.history = history, .part = *part, .window_id = GP_NULL};
    excerpt->writer = gp_writer_create(fd, size_limit, error);
    if (!excerpt->writer) {
        return false;
    }
    define_part(excerpt);
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        if (stands_alone(kind)) {
            offer_shelf(excerpt, kind);
        }
    }
    for (size_t i = 0; i < history->notes.count; i++) {
        offer_note(excerpt, history->notes.items[i].kind, history->notes.items[i].row);
    }
    gp_writer_flush(excerpt->writer);
    return true;
}

void gp_excerpt_notice(struct gp_excerpt *excerpt, const char *topic, bool is_partial,
                       const char *message) {
    struct gp_notice_row row = GP_ROW(notice, .partial = is_partial);
    row.topic = gp_writer_text(excerpt->writer, topic);
    row.message = gp_writer_text(excerpt->writer, message);
    gp_note(excerpt->writer, &row);
}

static void carry_row(void *excerpt, enum gp_kind kind, int64_t process, const void *row) {
    if (kind != GP_COUNTER && kind != GP_ORIGIN) {
        copy_row(excerpt, kind, process, row);
    }
}

// These are looked up by scanning, and are no events, so they need not be hidden as carried.
static void repeat_row(void *context, enum gp_kind kind, int64_t process, const void *row) {
    struct gp_excerpt *excerpt = context;
    if (kind == GP_COUNTER) {
        struct gp_counter_row level = *(const struct gp_counter_row *)row;
        level.start = excerpt->part.start_ns;
        copy_row(excerpt, kind, process, &level);
    } else if (kind == GP_ORIGIN &&
               ((const struct gp_origin_row *)row)->start <= excerpt->part.start_ns) {
        copy_row(excerpt, kind, process, row);
    }
}

static void carry_process(struct gp_excerpt *excerpt, const struct gp_keepsakes *kept) {
    gp_writer_set_standing(excerpt->writer, GP_STANDING_CARRIED);
    gp_keepsakes_visit(kept, carry_row, excerpt);
    gp_writer_set_standing(excerpt->writer, GP_STANDING_REPEATED);
    gp_keepsakes_visit(kept, repeat_row, excerpt);
    if (kept->lacks_origins) {
        gp_excerpt_notice(excerpt, "origins-forgotten", false,
                          "the program made so many graphs that those longest unused are no "
                          "longer tied to the calls that captured them");
    }
    if (kept->lacks_allocations) {
        gp_excerpt_notice(excerpt, "allocations-forgotten", false,
                          "too many allocations were live at once to remember them all, so the "
                          "memory that was held at the start is understated");
    }
}

void gp_excerpt_carry(struct gp_excerpt *excerpt) {
    struct gp_history *history = excerpt->history;
    gp_history_prepare(history, excerpt->part.start_ns);
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        if (lives_in_part(excerpt, history->keepsakes.items[i]->process)) {
            carry_process(excerpt, history->keepsakes.items[i]);
        }
    }
    gp_writer_set_standing(excerpt->writer, GP_STANDING_OWN);
}

// A change of standing ends every chunk, so the few open rows wait until the end.
static void set_aside(struct gp_excerpt *excerpt, enum gp_kind kind, int64_t process,
                      const int64_t *original) {
    int64_t row[2 + GP_MOST_FIELDS] = {kind, own_id_of(excerpt, GP_PROCESS, process)};
    memcpy(row + 2, original, gp_kinds[kind].field_count * sizeof *row);
    translate(excerpt, kind, row + 2);
    if (row[1] != GP_NULL) {
        gp_buffer_append(&excerpt->open_rows, row, (2 + gp_kinds[kind].field_count) * sizeof *row);
    }
}

void gp_excerpt_take(struct gp_excerpt *excerpt, const struct gp_timed_rows *rows,
                     struct gp_period ends, enum gp_standing standing) {
    for (size_t i = 0; i < rows->count; i++) {
        struct gp_period period = gp_period_at(rows, i);
        if (period.end_ns <= ends.start_ns || period.end_ns > ends.end_ns) {
            continue;
        }
        if (period.end_ns <= excerpt->part.end_ns) {
            gp_writer_set_standing(excerpt->writer, standing);
            copy_row(excerpt, rows->kind, rows->process, gp_row_at(rows, i));
            excerpt->totals.counts[rows->kind]++;
        } else if (period.start_ns <= excerpt->part.end_ns) {
            set_aside(excerpt, rows->kind, rows->process, gp_row_at(rows, i));
        }
    }
}

// Unfinished work has no times, so it is in the part if its launch is.
static void copy_unfinished(void *context, enum gp_kind kind, int64_t process, const void *row) {
    struct gp_excerpt *excerpt = context;
    const int64_t *values = row;
    int64_t start_ns = values[gp_field_with_role(kind, GP_ROLE_START)];
    bool has_begun = start_ns <= excerpt->part.end_ns;
    if (start_ns == GP_NULL && gp_is_launched(kind)) {
        has_begun = values[gp_field_with_role(kind, GP_ROLE_CORRELATION)] <=
                    gp_map_get(&excerpt->last_launches, process, INT64_MAX);
    }
    if (has_begun) {
        copy_row(excerpt, kind, process, row);
    }
}

static void write_open_rows(struct gp_excerpt *excerpt) {
    gp_writer_set_standing(excerpt->writer, GP_STANDING_OPEN);
    for (size_t at = 0; at < excerpt->open_rows.size;) {
        const int64_t *row = (const int64_t *)(excerpt->open_rows.bytes + at);
        gp_writer_add(excerpt->writer, row[0], row[1], row + 2);
        at += (2 + gp_kinds[row[0]].field_count) * sizeof *row;
    }
    gp_targets_visit_open(excerpt->history->targets, excerpt->part.end_ns, copy_unfinished,
                          excerpt);
}

static void state_end(struct gp_excerpt *excerpt) {
    int64_t end_ns = excerpt->part.end_ns;
    gp_note(excerpt->writer, &GP_ROW(part, .id = excerpt->part_id, .end = end_ns));
    if (excerpt->window_id != GP_NULL) {
        gp_note(excerpt->writer,
                &GP_ROW(window, .id = excerpt->window_id, .end = end_of_open_windows(excerpt)));
    }
    offer_shelf(excerpt, GP_RECORDING);
    offer_shelf(excerpt, GP_WINDOW);
}

static void state_unwritten(struct gp_excerpt *excerpt) {
    gp_writer_flush(excerpt->writer);
    const struct gp_writer_totals *totals = gp_writer_totals(excerpt->writer);
    if (!totals->full_errno) {
        return;
    }
    struct gp_loss_row loss = GP_ROW(loss, .start = excerpt->part.end_ns, .count = 0);
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        loss.count += gp_is_streamed(kind) ? totals->dropped[kind] : 0;
        excerpt->totals.counts[kind] = GP_MIN(excerpt->totals.counts[kind], totals->written[kind]);
    }
    excerpt->totals.unwritten = loss.count;
    loss.cause = gp_writer_text(excerpt->writer, "they found no room in the file");
    gp_note(excerpt->writer, &loss);
    gp_excerpt_notice(excerpt, "write-failed", true, "the trace could not be written to its end");
}

bool gp_excerpt_finish(struct gp_excerpt *excerpt, struct gp_error *error) {
    state_end(excerpt);
    write_open_rows(excerpt);
    state_unwritten(excerpt);
    bool is_whole = gp_writer_finish(excerpt->writer, error);
    excerpt->totals.start_ns = excerpt->part.start_ns;
    excerpt->totals.end_ns = excerpt->part.end_ns;
    excerpt->totals.bytes = gp_writer_totals(excerpt->writer)->bytes;
    gp_writer_free(excerpt->writer);
    excerpt->writer = NULL;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        gp_map_free(&excerpt->ids[kind]);
    }
    gp_map_free(&excerpt->last_launches);
    free(excerpt->open_rows.bytes);
    return is_whole;
}
