// Reads the selected rows of any set of kinds as one sequence in time order.
//
// Rows come by start; among equal starts the longest is first, so a span precedes what it encloses.
// Rows with no start come last. Memory is bounded however many chunks overlap: each chunk's cursor
// buffers its share of a budget, and decodes the chunk again when that runs out.
#ifndef GPUPERF_EVENTS_MERGE_H
#define GPUPERF_EVENTS_MERGE_H

#include "scan/scan.h"

struct gp_event {
    enum gp_kind kind;
    int64_t process;
    // Of the call that caused it. Unknown unless `joins_calls`.
    int64_t call_thread;
    int64_t call_name;
    int64_t call_start_ns;
    int64_t start_ns;
    int64_t duration_ns;
    const int64_t *fields; // The kind's row struct.
};

struct gp_merge_options {
    const struct gp_selection *selection;
    gp_kind_set kinds;     // Those that are not streamed are ignored.
    const bool *processes; // Whether to read each, by id. NULL reads all.
    bool joins_calls;
    size_t buffer_bytes;        // 0 for the default.
    const char *progress_label; // NULL for no progress bar.
    // Asked before each chunk is decoded; true ends the sequence early. Or NULL.
    bool (*should_stop)(void *context);
    void *context;
};

struct gp_merge;

struct gp_merge *gp_merge_create(const struct gp_merge_options *options);
// The next event, which is good until the next call, or NULL after the last.
const struct gp_event *gp_merge_next(struct gp_merge *merge);
// The most bytes of rows that its cursors have held at once.
size_t gp_merge_peak_bytes(const struct gp_merge *merge);
void gp_merge_free(struct gp_merge *merge);

#endif
