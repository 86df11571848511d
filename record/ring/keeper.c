// Feeds each chunk to the history, the triggers and the rotated files, and paces them.
#include "keeper.h"

#define TAIL_NS (6 * GP_SECOND)
#define TAIL_BYTES (32 << 20)
#define RING_BYTES (256 << 20)
// The history is longer than asked by this: an incident is noticed a moment late, and the first
// kernels of a dump were launched before it.
#define SLACK_NS (3 * GP_SECOND)
// For a process that has been stopped, or whose CUPTI hangs.
#define PATIENCE_NS (3 * GP_SECOND)

static void hear(void *context, const struct gp_written *chunk) {
    struct gp_keeper *keeper = context;
    struct gp_timed_rows rows = gp_timed_rows_of(&chunk->summary, chunk->rows, gp_now_ns());
    gp_history_hear(&keeper->history, chunk, rows.arrived_ns);
    if (keeper->flight) {
        gp_flight_hear(keeper->flight, &rows);
    }
    if (keeper->rotation) {
        gp_rotation_hear(keeper->rotation, &rows);
    }
}

bool gp_keeper_open(struct gp_keeper *keeper, const struct gp_record_options *options,
                    struct gp_targets *targets, struct gp_error *error) {
    bool has_ring = gp_is_given(options->ring.ring);
    bool rotates = gp_is_given(options->ring.rotate);
    keeper->options = options;
    if (options->output && !rotates &&
        !gp_trace_file_create(&keeper->file, options->output, error)) {
        return false;
    }
    struct gp_writer *writer =
        gp_writer_create(has_ring ? -1 : keeper->file.fd, options->max_bytes, error);
    if (!writer) {
        return gp_fail(error, "cannot write %s: %s", options->output, error->message);
    }
    targets->journal->writer = writer;
    int64_t ring_bytes = options->ring.ring.bytes ? options->ring.ring.bytes : RING_BYTES;
    gp_history_start(&keeper->history, targets, has_ring ? ring_bytes : TAIL_BYTES);
    gp_writer_listen(writer, hear, keeper);
    keeper->peeks.history = &keeper->history;
    keeper->flight = has_ring ? gp_flight_create(options, &keeper->history) : NULL;
    keeper->rotation = rotates ? gp_rotation_create(options, &keeper->history, error) : NULL;
    return !rotates || keeper->rotation;
}

// Until the end, the ring's file holds a trace that says why it is empty.
static void explain_empty_file(int fd) {
    struct gp_writer *writer =
        lseek(fd, 0, SEEK_CUR) == 0 ? gp_writer_create(fd, 0, &(struct gp_error){0}) : NULL;
    if (writer) {
        struct gp_notice_row row = GP_ROW(notice, .partial = 1);
        row.topic = gp_writer_text(writer, "in-ring");
        row.message = gp_writer_text(writer, "this recording is held in memory until it ends; "
                                             "while it runs, 'gpuperf ctl dump' writes it out");
        gp_note(writer, &row);
        gp_writer_flush(writer);
        gp_writer_free(writer);
    }
}

void gp_keeper_begin(struct gp_keeper *keeper) {
    struct gp_error error;
    if (keeper->flight) {
        explain_empty_file(keeper->file.fd);
    }
    if (keeper->rotation) {
        gp_rotation_begin(keeper->rotation);
    } else if (!gp_trace_file_name(&keeper->file, &error)) {
        gp_journal_warn(keeper->history.journal, error.message);
    }
}

// All that ended by then is either in, or not worth waiting for.
static int64_t due_ns(const struct gp_keeper *keeper) {
    return GP_MAX(keeper->settled_ns, keeper->history.journal->now_ns - PATIENCE_NS);
}

static int64_t horizon_ns(const struct gp_keeper *keeper) {
    int64_t now_ns = keeper->history.journal->now_ns;
    int64_t ns = now_ns - keeper->peeks.longest_span_ns;
    ns = GP_MIN(ns, keeper->flight ? gp_flight_horizon_ns(keeper->flight) : now_ns - TAIL_NS);
    return ns == GP_NULL ? ns : ns - SLACK_NS;
}

static void gather(struct gp_keeper *keeper) {
    keeper->history.journal->now_ns = gp_now_ns();
    gp_targets_flush(keeper->history.targets);
    gp_writer_flush(keeper->history.journal->writer);
}

void gp_keeper_flush(struct gp_keeper *keeper) {
    gather(keeper);
    if (keeper->flight) {
        gp_flight_advance(keeper->flight, due_ns(keeper), keeper->settled_ns);
    }
    if (keeper->rotation) {
        gp_rotation_advance(keeper->rotation, due_ns(keeper));
    }
    gp_history_trim(&keeper->history, horizon_ns(keeper));
}

void gp_keeper_turn(struct gp_keeper *keeper) {
    struct gp_history *history = &keeper->history;
    if (history->targets->is_finished && !history->stopped_ns) {
        history->stopped_ns = history->journal->now_ns;
    }
    gp_peeks_poll(&keeper->peeks, 0);
    int64_t published_ns = gp_targets_settled_ns(history->targets);
    keeper->settled_ns = GP_MIN(keeper->published_ns, published_ns);
    keeper->published_ns = published_ns;
    int64_t next_ns = INT64_MAX;
    if (keeper->flight) {
        gp_flight_poll(keeper->flight);
        next_ns = gp_flight_due_ns(keeper->flight);
    } else if (keeper->rotation) {
        next_ns = gp_rotation_poll(keeper->rotation);
    }
    if (next_ns <= due_ns(keeper) || gp_history_is_swollen(history)) {
        gp_keeper_flush(keeper);
    }
}

bool gp_keeper_has_child(const struct gp_keeper *keeper) {
    return keeper->peeks.dumper.pid || (keeper->flight && gp_flight_is_dumping(keeper->flight));
}

static enum gp_outcome serve_peek(void *context, struct gp_request *request) {
    struct gp_keeper *keeper = context;
    if (gp_peeks_would_start(&keeper->peeks, request)) {
        gather(keeper);
    }
    return gp_peeks_serve(&keeper->peeks, request);
}

static enum gp_outcome serve_dump(void *context, struct gp_request *request) {
    struct gp_keeper *keeper = context;
    if (keeper->flight) {
        return gp_flight_serve_dump(keeper->flight, request);
    }
    if (!keeper->options->output) {
        return gp_refuse(request, "this recording has no ring to dump; see record --ring");
    }
    return gp_refuse(request,
                     "this recording has no --ring to dump: it goes to %s, which can be "
                     "read while it is written",
                     keeper->options->output);
}

void gp_keeper_offer_verbs(struct gp_keeper *keeper, struct gp_control *control) {
    gp_control_offer(control, (struct gp_verb){"peek", serve_peek, keeper});
    gp_control_offer(control, (struct gp_verb){"dump", serve_dump, keeper});
}

static bool has_events(const int64_t *counts) {
    bool has_any = false;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        has_any |= gp_is_event(kind) && counts[kind];
    }
    return has_any;
}

void gp_keeper_finish(struct gp_keeper *keeper) {
    struct gp_journal *journal = keeper->history.journal;
    const struct gp_writer_totals *totals = gp_writer_totals(journal->writer);
    bool was_full = totals->full_errno;
    struct gp_error error;
    if (!gp_writer_finish(journal->writer, &error) && !was_full) {
        GP_PUSH(journal->summary->warnings,
                gp_format("the trace could not be closed: %s", error.message));
    }
    memcpy(journal->summary->counts, totals->written, sizeof totals->written);
    journal->summary->bytes = totals->bytes;
    if (keeper->flight) {
        gp_history_trim(&keeper->history, GP_NULL);
        // A pipe cannot be rewound, and has had nothing written to it.
        if (ftruncate(keeper->file.fd, 0) == 0) {
            lseek(keeper->file.fd, 0, SEEK_SET);
        }
        gp_flight_finish(keeper->flight, keeper->file.fd);
    } else if (keeper->rotation) {
        gp_rotation_finish(keeper->rotation);
    } else if (!keeper->options->output) {
        journal->summary->tail_fd = gp_peeks_last(&keeper->peeks);
    }
    if (has_events(totals->written) && !has_events(journal->summary->counts)) {
        gp_journal_warn(journal, keeper->flight ? "all of the events were older than --ring"
                                                : "all of the events were in files that --keep or "
                                                  "--max-size has removed");
    }
}

void gp_keeper_close(struct gp_keeper *keeper) {
    int cause = gp_trace_file_close(&keeper->file);
    struct gp_journal *journal = keeper->history.journal;
    if (!journal) {
        return;
    }
    if (cause) {
        GP_PUSH(journal->summary->warnings,
                gp_format("the trace could not be closed: %s", strerror(cause)));
    }
    gp_peeks_free(&keeper->peeks);
    gp_flight_free(keeper->flight);
    gp_rotation_free(keeper->rotation);
    gp_history_end(&keeper->history);
    gp_writer_free(journal->writer);
}
