// Writes a part of the recording as a trace of its own. It has its own ids, and gets each
// definition when a row first needs it.
#ifndef GPUPERF_RECORD_RING_EXCERPT_H
#define GPUPERF_RECORD_RING_EXCERPT_H

#include "history.h"

struct gp_part {
    int64_t number; // Or GP_NULL.
    int64_t start_ns;
    int64_t end_ns; // INT64_MAX until it is known.
    const char *cause;
    const char *reason; // Or NULL.
    int64_t moment_ns;  // Or GP_NULL.
};

// What a finished part holds.
struct gp_part_totals {
    int64_t start_ns;
    int64_t end_ns;
    int64_t counts[GP_KIND_COUNT]; // Leaving out the rows that are carried or open.
    int64_t unwritten;             // Rows that found no room.
    int64_t bytes;
};

struct gp_excerpt {
    struct gp_history *history;
    struct gp_writer *writer;
    struct gp_part part;
    struct gp_map ids[GP_KIND_COUNT]; // The file's own, by the recording's.
    int64_t part_id;
    int64_t window_id;           // The one that says what the file covers, or GP_NULL.
    struct gp_map last_launches; // The last call that the file has of each process.
    struct gp_buffer open_rows;  // Each after its kind and process.
    struct gp_part_totals totals;
};

// Describes the recording and the part on an empty file. `size_limit` is 0 for none.
bool gp_excerpt_start(struct gp_excerpt *excerpt, struct gp_history *history, int fd,
                      int64_t size_limit, const struct gp_part *part, struct gp_error *error);
// Adds the keepsakes, once every row from before the part's start has reached the history.
void gp_excerpt_carry(struct gp_excerpt *excerpt);
// Adds the rows that ended after the start of `ends` and by its end. Of those, any that outlasted
// the part are open in it, or left out if they began after it.
void gp_excerpt_take(struct gp_excerpt *excerpt, const struct gp_timed_rows *rows,
                     struct gp_period ends, enum gp_standing standing);
// Keeps a file that is written as the recording goes up to date with its definitions and notes.
void gp_excerpt_follow(struct gp_excerpt *excerpt, const struct gp_timed_rows *rows);
// Says something of this file alone.
void gp_excerpt_notice(struct gp_excerpt *excerpt, const char *topic, bool is_partial,
                       const char *message);
// Adds what is open at the part's end, closes the trace, and frees all but `totals`. Fails if the
// file had no room for some of it, which the file then says.
bool gp_excerpt_finish(struct gp_excerpt *excerpt, struct gp_error *error);

#endif
