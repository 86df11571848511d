// Keeps the recorder's memory flat: marks what the history and the decoders still refer to, and
// sweeps the rest. That takes time, so it waits until a good deal has piled up, and is done in
// steps, between which the recorder drains the targets.
#include "history.h"

#define LEAST_GROWTH_BYTES (256 << 10)
#define BYTES_PER_KEEPSAKE 128
#define MOST_NOTICES 1024
// The last anchor before a part's start is worth having.
#define ANCHOR_REACH_NS (70 * GP_SECOND)

// Whether the process was over, or has been forgotten, before any dump could start.
static bool is_past(const struct gp_history *history, int64_t process) {
    const struct gp_entry *entry = gp_catalogue_entry(history->catalogue, GP_PROCESS, process);
    int64_t end_ns = entry ? entry->content[GP_FIELD(process, end)] : GP_NULL;
    return process != GP_NULL && (!entry || (end_ns != GP_NULL && end_ns < history->floor_ns));
}

static bool still_holds(const struct gp_history *history, const struct gp_held_note *note) {
    const struct gp_kind_info *info = &gp_kinds[note->kind];
    for (int field = 0; field < info->field_count; field++) {
        if (info->fields[field].type == GP_TYPE_PROCESS && is_past(history, note->row[field])) {
            return false;
        }
    }
    if (note->kind == GP_LOSS) {
        return note->row[GP_FIELD(loss, start)] >= history->floor_ns;
    }
    return note->kind != GP_ANCHOR ||
           note->row[GP_FIELD(anchor, start)] >= history->floor_ns - ANCHOR_REACH_NS;
}

// Of the notices that do not say that work is missing, only the latest stay.
static void forget_notes(struct gp_history *history) {
    struct gp_held_note *notes = history->notes.items;
    size_t first_kept = history->notes.count;
    size_t notices = 0;
    for (size_t i = history->notes.count; i-- > 0;) {
        bool is_mild = notes[i].kind == GP_NOTICE && notes[i].row[GP_FIELD(notice, partial)] != 1;
        if (still_holds(history, &notes[i]) && (!is_mild || notices++ < MOST_NOTICES)) {
            notes[--first_kept] = notes[i];
        }
    }
    history->notes.count -= first_kept;
    if (first_kept) {
        memmove(notes, notes + first_kept, history->notes.count * sizeof *notes);
    }
}

static void forget_graphs(struct gp_history *history) {
    size_t count = 0;
    gp_map_free(&history->keepsakes_positions);
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        struct gp_keepsakes *kept = history->keepsakes.items[i];
        if (is_past(history, kept->process)) {
            gp_keepsakes_free(kept);
            continue;
        }
        gp_keepsakes_drop_graphs(kept);
        gp_map_set(&history->keepsakes_positions, kept->process, (int64_t)count);
        history->keepsakes.items[count++] = kept;
    }
    history->keepsakes.count = count;
}

static void forget_calls(struct gp_history *history) {
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        gp_keepsakes_drop_calls(history->keepsakes.items[i], history->floor_ns);
    }
}

static void forget_ranges(struct gp_history *history) {
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        gp_keepsakes_drop_ranges(history->keepsakes.items[i]);
    }
}

// A process's last window stays as long as it does: with none, it would pass for always recorded.
static void release_what_has_ended(struct gp_history *history) {
    const struct gp_shelf *processes = &history->catalogue->shelves[GP_PROCESS];
    for (size_t i = 0; i < processes->entries.count; i++) {
        processes->entries.items[i]->is_leased = is_past(history, processes->entries.items[i]->id);
    }
    const struct gp_shelf *windows = &history->catalogue->shelves[GP_WINDOW];
    struct gp_map later_windows = {0};
    for (size_t i = windows->entries.count; i-- > 0;) {
        struct gp_entry *entry = windows->entries.items[i];
        const struct gp_window_row *window = (const struct gp_window_row *)entry->content;
        bool has_later = (*gp_map_at(&later_windows, window->process, 0))++;
        entry->is_leased = is_past(history, window->process) ||
                           (has_later && window->end != GP_NULL && window->end < history->floor_ns);
    }
    gp_map_free(&later_windows);
}

static void use_row(void *context, enum gp_kind kind, int64_t process, const void *row) {
    (void)process;
    struct gp_history *history = context;
    gp_catalogue_use(history->catalogue, kind, row, 1, history->journal->now_ns);
}

static void forget_definitions(struct gp_history *history) {
    struct gp_journal *journal = history->journal;
    forget_notes(history);
    release_what_has_ended(history);
    for (size_t i = 0; i < history->notes.count; i++) {
        use_row(history, history->notes.items[i].kind, GP_NULL, history->notes.items[i].row);
    }
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        gp_keepsakes_visit(history->keepsakes.items[i], use_row, history);
    }
    gp_targets_visit_leases(history->targets, use_row, history);
    gp_roster_visit_leases(&journal->roster, use_row, history);
    int64_t oldest_ns = history->chunks.count ? history->chunks.items[0]->arrived_ns : INT64_MAX;
    gp_catalogue_sweep(history->catalogue, GP_MIN(oldest_ns, journal->now_ns));
    gp_targets_forget(history->targets);
    gp_roster_forget(&journal->roster, history->catalogue);
}

static int64_t untidy_bytes(const struct gp_history *history) {
    size_t bytes = history->notes.count * sizeof *history->notes.items;
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        bytes += BYTES_PER_KEEPSAKE * gp_keepsakes_count(history->keepsakes.items[i]);
    }
    return history->catalogue->bytes + (int64_t)bytes;
}

void gp_history_tidy(struct gp_history *history) {
    static void (*const steps[])(struct gp_history *) = {forget_graphs, forget_calls, forget_ranges,
                                                         forget_definitions};
    if (history->tidy_step ||
        untidy_bytes(history) > history->tidy_bytes / 4 * 5 + LEAST_GROWTH_BYTES) {
        steps[history->tidy_step](history);
        history->tidy_step = (history->tidy_step + 1) % GP_COUNT_OF(steps);
        history->tidy_bytes = untidy_bytes(history);
    }
}
