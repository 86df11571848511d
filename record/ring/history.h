// The recording's recent past, in bounded memory: the newest chunks as the writer packed them, the
// notes that still hold, and each process's keepsakes. Every recording has one. It is the ring
// behind --ring, and a few seconds long otherwise.
//
//     forgotten, but for keepsakes | floor | every row that ended since
#ifndef GPUPERF_RECORD_RING_HISTORY_H
#define GPUPERF_RECORD_RING_HISTORY_H

#include "../targets.h"
#include "keepsakes.h"

struct gp_held_chunk {
    struct gp_chunk_row summary;
    int64_t arrived_ns;
    int64_t last_ns;   // The latest end, counting rows with no time.
    int64_t sifted_ns; // Its allocations up to then are among the keepsakes.
    int64_t weight;    // Its size, and that of the leases that came with it.
    unsigned char packed[];
};

struct gp_held_note {
    enum gp_kind kind;
    int64_t row[GP_MOST_FIELDS];
};

struct gp_history {
    struct gp_journal *journal;
    struct gp_targets *targets;
    struct gp_catalogue *catalogue;
    uint64_t identity; // Random: what the recording's parts know each other by.
    int64_t most_bytes;
    int64_t bytes;
    int64_t floor_ns;
    int64_t stopped_ns;                      // When --max-size ended the recording, or 0.
    GP_ARRAY(struct gp_held_chunk *) chunks; // In order of arrival.
    GP_ARRAY(struct gp_held_note) notes;
    GP_ARRAY(struct gp_keepsakes *) keepsakes;
    struct gp_map keepsakes_positions; // By process.
    int64_t leased_bytes_weighed; // Of the catalogue's running total: what chunks have taken on,
    int64_t leased_bytes_flushed; // and what it was at the last trim.
    int64_t tidy_bytes;           // What tidying last left.
    size_t tidy_step;             // The next, or 0 if none is under way.
};

void gp_history_start(struct gp_history *history, struct gp_targets *targets, int64_t most_bytes);
void gp_history_end(struct gp_history *history);
// Takes each chunk that leaves the journal's writer.
void gp_history_hear(struct gp_history *history, const struct gp_written *chunk, int64_t now_ns);

// Whether its size calls for a flush and a trim.
bool gp_history_is_swollen(const struct gp_history *history);
// Lets go of what came before that time, and of more if it is too large. Call it after a flush.
void gp_history_trim(struct gp_history *history, int64_t before_ns);
// Brings the keepsakes up to the start of a part, so that they are what it must carry. No part that
// needs allocations may start earlier afterwards.
void gp_history_prepare(struct gp_history *history, int64_t start_ns);

// Since when the GPU's work had been recorded at that time; INT64_MAX if it was not.
int64_t gp_history_recorded_since_ns(const struct gp_history *history, int64_t at_ns);
// The last moment up to that time at which a window was open. That time, if none has closed.
int64_t gp_history_last_recorded_ns(const struct gp_history *history, int64_t at_ns);

struct gp_keepsakes *gp_history_keepsakes(struct gp_history *history, int64_t process);
// The caller frees the values.
struct gp_timed_rows gp_history_unpack(const struct gp_history *history,
                                       const struct gp_held_chunk *chunk);

// The rest is for history.c and forgetting.c.

// Takes a step in forgetting the notes, keepsakes and definitions that no dump could need.
void gp_history_tidy(struct gp_history *history);

#endif
