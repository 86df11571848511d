// Where a recording's rows go: to one file, to a ring that is dumped, to rotated files, or nowhere.
// In every case it keeps a history, and answers the verbs `peek` and `dump`.
#ifndef GPUPERF_RECORD_RING_KEEPER_H
#define GPUPERF_RECORD_RING_KEEPER_H

#include "../trace_file.h"
#include "flight.h"
#include "peek.h"
#include "rotation.h"

// Set `file.fd` to -1, and leave the rest zero.
struct gp_keeper {
    const struct gp_record_options *options;
    struct gp_trace_file file; // With --ring, it is written at the end.
    struct gp_history history;
    struct gp_peeks peeks;
    struct gp_flight *flight;     // With --ring.
    struct gp_rotation *rotation; // With --rotate.
    int64_t settled_ns;           // Every row up to then has been drained.
    int64_t published_ns;         // Or will have been, at the next turn.
};

// Gives the targets' journal its writer. No older trace is touched until gp_keeper_begin.
bool gp_keeper_open(struct gp_keeper *keeper, const struct gp_record_options *options,
                    struct gp_targets *targets, struct gp_error *error);
void gp_keeper_offer_verbs(struct gp_keeper *keeper, struct gp_control *control);
// Call it once the command has started.
void gp_keeper_begin(struct gp_keeper *keeper);

// Call it after each drain.
void gp_keeper_turn(struct gp_keeper *keeper);
bool gp_keeper_has_child(const struct gp_keeper *keeper);
// Writes every row that is waiting, and lets the oldest go.
void gp_keeper_flush(struct gp_keeper *keeper);

// Closes the trace, and puts what it holds in the summary.
void gp_keeper_finish(struct gp_keeper *keeper);
// Frees the writer too.
void gp_keeper_close(struct gp_keeper *keeper);

#endif
