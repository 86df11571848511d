// Holds chunks as they come, and sifts them for keepsakes as they go.
#include "history.h"

#include <sys/random.h>

// A row reaches the history within this of its end, unless CUPTI holds it back.
#define LATENESS_NS (5 * GP_SECOND)
// Sifting more than this at once would keep the recorder from draining.
#define MOST_SPARE_BYTES (256 << 10)

void gp_history_start(struct gp_history *history, struct gp_targets *targets, int64_t most_bytes) {
    *history = (struct gp_history){.journal = targets->journal,
                                   .targets = targets,
                                   .catalogue = gp_writer_catalogue(targets->journal->writer),
                                   .most_bytes = most_bytes};
    if (getrandom(&history->identity, sizeof history->identity, GRND_NONBLOCK) < 0) {
        history->identity = gp_clock_ns(CLOCK_REALTIME);
    }
}

void gp_history_end(struct gp_history *history) {
    for (size_t i = 0; i < history->chunks.count; i++) {
        free(history->chunks.items[i]);
    }
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        gp_keepsakes_free(history->keepsakes.items[i]);
    }
    free(history->chunks.items);
    free(history->notes.items);
    free(history->keepsakes.items);
    gp_map_free(&history->keepsakes_positions);
}

struct gp_keepsakes *gp_history_keepsakes(struct gp_history *history, int64_t process) {
    size_t count = history->keepsakes.count;
    size_t position = *gp_map_at(&history->keepsakes_positions, process, (int64_t)count);
    if (position == count) {
        GP_PUSH(history->keepsakes, gp_keepsakes_create(process));
    }
    return history->keepsakes.items[position];
}

static void hold_chunk(struct gp_history *history, const struct gp_written *written,
                       const struct gp_timed_rows *rows) {
    const struct gp_chunk_row *summary = &written->summary;
    int64_t leased_bytes = history->catalogue->bytes_ever_leased - history->leased_bytes_weighed;
    struct gp_held_chunk *chunk = gp_resize(NULL, 1, sizeof *chunk + written->packed_size);
    *chunk = (struct gp_held_chunk){
        .summary = *summary,
        .arrived_ns = rows->arrived_ns,
        .last_ns = summary->untimed || summary->last == GP_NULL
                       ? GP_MAX(summary->last, rows->arrived_ns)
                       : summary->last,
        .sifted_ns = GP_NULL,
        .weight = (int64_t)(sizeof *chunk + written->packed_size) + leased_bytes,
    };
    memcpy(chunk->packed, written->packed, written->packed_size);
    GP_PUSH(history->chunks, chunk);
    history->leased_bytes_weighed += leased_bytes;
    history->bytes += chunk->weight;
    gp_catalogue_use(history->catalogue, rows->kind, rows->values, rows->count, rows->arrived_ns);
    gp_keepsakes_hear(gp_history_keepsakes(history, rows->process), rows);
}

void gp_history_hear(struct gp_history *history, const struct gp_written *chunk, int64_t now_ns) {
    struct gp_timed_rows rows = gp_timed_rows_of(&chunk->summary, chunk->rows, now_ns);
    if (gp_is_streamed(rows.kind)) {
        hold_chunk(history, chunk, &rows);
    } else if (gp_kinds[rows.kind].class == GP_CLASS_NOTE && rows.kind != GP_SCHEMA) {
        for (size_t i = 0; i < rows.count; i++) {
            struct gp_held_note note = {.kind = rows.kind};
            memcpy(note.row, gp_row_at(&rows, i),
                   gp_kinds[rows.kind].field_count * sizeof(int64_t));
            GP_PUSH(history->notes, note);
        }
    }
}

struct gp_timed_rows gp_history_unpack(const struct gp_history *history,
                                       const struct gp_held_chunk *chunk) {
    return gp_timed_rows_of(&chunk->summary,
                            gp_writer_unpack(history->journal->writer, chunk->packed),
                            chunk->arrived_ns);
}

// One process's rows up to a time, on their way to its keepsakes.
struct sifting {
    struct gp_history *history;
    struct gp_keepsakes *kept;
    int64_t until_ns;
    int64_t least_launch; // Every call from this one on is wanted.
    size_t position;      // Among the chunks.
};

// The next chunk of the kind that may have rows which ended in time. NULL once, after the last.
static struct gp_held_chunk *next_chunk(struct sifting *sifting, enum gp_kind kind) {
    while (sifting->position < sifting->history->chunks.count) {
        struct gp_held_chunk *chunk = sifting->history->chunks.items[sifting->position++];
        if (chunk->arrived_ns - LATENESS_NS > sifting->until_ns) {
            break;
        }
        if (chunk->summary.kind == kind && chunk->summary.process == sifting->kept->process &&
            chunk->summary.first <= sifting->until_ns) {
            return chunk;
        }
    }
    sifting->position = 0;
    return NULL;
}

static int compare_allocations(const void *left, const void *right) {
    const struct gp_allocation_row *a = left;
    const struct gp_allocation_row *b = right;
    return a->start != b->start ? GP_COMPARE(a->start, b->start)
                                : GP_COMPARE(a->correlation, b->correlation);
}

static void sift_allocations(struct sifting *sifting) {
    GP_ARRAY(struct gp_allocation_row) changes = {0};
    for (struct gp_held_chunk *chunk; (chunk = next_chunk(sifting, GP_ALLOCATION));) {
        if (chunk->sifted_ns >= GP_MIN(chunk->last_ns, sifting->until_ns)) {
            continue;
        }
        struct gp_timed_rows rows = gp_history_unpack(sifting->history, chunk);
        for (size_t i = 0; i < rows.count; i++) {
            const struct gp_allocation_row *row = (const void *)gp_row_at(&rows, i);
            if (row->start > chunk->sifted_ns && row->start <= sifting->until_ns) {
                GP_PUSH(changes, *row);
            }
        }
        chunk->sifted_ns = sifting->until_ns;
        free((void *)rows.values);
    }
    gp_sort(changes.items, changes.count, sizeof *changes.items, compare_allocations);
    int64_t freeing = gp_catalogue_find_text(sifting->history->catalogue, GP_FREE, strlen(GP_FREE));
    gp_keep_allocations(sifting->kept, changes.items, changes.count, freeing);
    free(changes.items);
}

static void sift_rows(struct sifting *sifting, const struct gp_held_chunk *chunk) {
    struct gp_timed_rows rows = gp_history_unpack(sifting->history, chunk);
    for (size_t i = 0; i < rows.count; i++) {
        const void *row = gp_row_at(&rows, i);
        if (gp_period_at(&rows, i).end_ns > sifting->until_ns) {
            continue;
        }
        if (rows.kind == GP_COUNTER) {
            gp_keep_level(sifting->kept, row);
        } else if (rows.kind == GP_RANGE) {
            gp_keep_range(sifting->kept, row);
        } else {
            const struct gp_api_row *call = row;
            if (call->correlation >= sifting->least_launch) {
                gp_keepsakes_want_call(sifting->kept, call->correlation, sifting->until_ns);
            }
            gp_keep_call(sifting->kept, call);
        }
    }
    free((void *)rows.values);
}

static void sift(struct sifting *sifting) {
    sift_allocations(sifting);
    for (const struct gp_held_chunk *chunk; (chunk = next_chunk(sifting, GP_COUNTER));) {
        sift_rows(sifting, chunk);
    }
    for (const struct gp_held_chunk *chunk; (chunk = next_chunk(sifting, GP_API));) {
        if (chunk->summary.least_correlation <= sifting->kept->most_wanted_call ||
            chunk->summary.most_correlation >= sifting->least_launch) {
            sift_rows(sifting, chunk);
        }
    }
    for (const struct gp_held_chunk *chunk; (chunk = next_chunk(sifting, GP_RANGE));) {
        if (chunk->summary.first <= sifting->kept->latest_call_ns) {
            sift_rows(sifting, chunk);
        }
    }
}

// Unfinished work may have been launched long before any dump that shows it.
static void want_launch(void *context, enum gp_kind kind, int64_t process, const void *row) {
    struct gp_history *history = context;
    if (gp_is_launched(kind)) {
        gp_keepsakes_want_call(
            gp_history_keepsakes(history, process),
            ((const int64_t *)row)[gp_field_with_role(kind, GP_ROLE_CORRELATION)],
            history->journal->now_ns + LATENESS_NS);
    }
}

// The first call behind any of the process's work that ended after that time.
static int64_t least_launch_after(const struct gp_history *history, int64_t process, int64_t ns) {
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < history->chunks.count; i++) {
        const struct gp_held_chunk *chunk = history->chunks.items[i];
        if (chunk->summary.process == process && gp_is_launched(chunk->summary.kind) &&
            chunk->last_ns > ns && chunk->summary.least_correlation != GP_NULL) {
            least = GP_MIN(least, chunk->summary.least_correlation);
        }
    }
    return least;
}

void gp_history_prepare(struct gp_history *history, int64_t start_ns) {
    gp_targets_visit_open(history->targets, start_ns, want_launch, history);
    for (size_t i = 0; i < history->keepsakes.count; i++) {
        struct gp_keepsakes *kept = history->keepsakes.items[i];
        sift(&(struct sifting){history, kept, start_ns,
                               least_launch_after(history, kept->process, start_ns), 0});
    }
}

// New names weigh far more than their rows, and must not all land on one chunk.
bool gp_history_is_swollen(const struct gp_history *history) {
    int64_t unweighed = history->catalogue->bytes_ever_leased - history->leased_bytes_flushed;
    return history->bytes > history->most_bytes || unweighed > history->most_bytes / 16 ||
           history->tidy_step;
}

// How many of the oldest chunks go. One that is too large goes some way under its limit, so that it
// is not trimmed again at once.
static size_t count_leaving(const struct gp_history *history, int64_t before_ns) {
    int64_t bytes = history->bytes;
    int64_t spare_bytes = GP_MIN(history->most_bytes / 8, MOST_SPARE_BYTES);
    int64_t most_bytes = bytes > history->most_bytes ? history->most_bytes - spare_bytes : bytes;
    size_t count = 0;
    while (count < history->chunks.count &&
           (bytes > most_bytes || history->chunks.items[count]->arrived_ns < before_ns)) {
        bytes -= history->chunks.items[count++]->weight;
    }
    return count;
}

static void drop_oldest(struct gp_history *history, size_t count) {
    struct gp_held_chunk **chunks = history->chunks.items;
    for (size_t i = 0; i < count; i++) {
        if (chunks[i]->summary.kind == GP_API) {
            struct gp_keepsakes *kept = gp_history_keepsakes(history, chunks[i]->summary.process);
            kept->most_dropped_call =
                GP_MAX(kept->most_dropped_call, chunks[i]->summary.most_correlation);
        }
        history->bytes -= chunks[i]->weight;
        free(chunks[i]);
    }
    history->chunks.count -= count;
    memmove(chunks, chunks + count, history->chunks.count * sizeof(void *));
}

void gp_history_trim(struct gp_history *history, int64_t before_ns) {
    size_t count = count_leaving(history, before_ns);
    history->leased_bytes_flushed = history->catalogue->bytes_ever_leased;
    history->catalogue->now_ns = history->journal->now_ns;
    history->floor_ns = GP_MAX(history->floor_ns, before_ns);
    for (size_t i = 0; i < count; i++) {
        const struct gp_held_chunk *chunk = history->chunks.items[i];
        history->floor_ns = GP_MAX(history->floor_ns, GP_MIN(chunk->last_ns, chunk->arrived_ns));
    }
    if (count) {
        gp_targets_visit_open(history->targets, history->floor_ns, want_launch, history);
        for (size_t i = 0; i < history->keepsakes.count; i++) {
            sift(&(struct sifting){history, history->keepsakes.items[i], history->floor_ns,
                                   INT64_MAX, 0});
        }
        drop_oldest(history, count);
    }
    gp_history_tidy(history);
}

// One that was never closed lasts as long as its process.
static struct gp_period period_of_window(const struct gp_history *history,
                                         const struct gp_window_row *window) {
    const struct gp_entry *process =
        gp_catalogue_entry(history->catalogue, GP_PROCESS, window->process);
    int64_t end_ns =
        window->end == GP_NULL && process ? process->content[GP_FIELD(process, end)] : window->end;
    return (struct gp_period){window->start, end_ns == GP_NULL ? INT64_MAX : end_ns};
}

// A window of no process may only bound the others, as it does from the first sample to the last.
int64_t gp_history_recorded_since_ns(const struct gp_history *history, int64_t at_ns) {
    const struct gp_shelf *windows = &history->catalogue->shelves[GP_WINDOW];
    int64_t since_ns = GP_NULL;
    bool has_windows = false;
    for (size_t i = 0; i < windows->entries.count; i++) {
        const struct gp_window_row *window = (const void *)windows->entries.items[i]->content;
        struct gp_period period = period_of_window(history, window);
        has_windows |= window->process != GP_NULL;
        if (window->process != GP_NULL && period.start_ns <= at_ns && period.end_ns >= at_ns) {
            since_ns = GP_MAX(since_ns, period.start_ns);
        }
    }
    return has_windows && since_ns == GP_NULL ? INT64_MAX : since_ns;
}

int64_t gp_history_last_recorded_ns(const struct gp_history *history, int64_t at_ns) {
    const struct gp_shelf *windows = &history->catalogue->shelves[GP_WINDOW];
    int64_t last_ns = GP_NULL;
    for (size_t i = 0; i < windows->entries.count; i++) {
        struct gp_period period =
            period_of_window(history, (const void *)windows->entries.items[i]->content);
        if (period.start_ns < period.end_ns && period.start_ns <= at_ns) {
            last_ns = GP_MAX(last_ns, GP_MIN(period.end_ns, at_ns));
        }
    }
    return last_ns == GP_NULL ? at_ns : last_ns;
}
