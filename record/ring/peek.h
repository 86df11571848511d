// The `peek` verb: the last few seconds of any recording, as a trace, for a live view.
#ifndef GPUPERF_RECORD_RING_PEEK_H
#define GPUPERF_RECORD_RING_PEEK_H

#include "../control/server.h"
#include "dump.h"

// Set `history`, and leave the rest zero.
struct gp_peeks {
    struct gp_history *history;
    int64_t longest_span_ns; // That has been asked for.
    struct gp_dumper dumper;
    int fd;                       // Of the latest, once there has been one.
    struct gp_dump_result result; // Of the latest that is finished.
    int64_t started;              // How many. Each request holds the number of its own.
};

// Whether the request is about to start a peek, which needs a flush first.
bool gp_peeks_would_start(const struct gp_peeks *peeks, const struct gp_request *request);
enum gp_outcome gp_peeks_serve(struct gp_peeks *peeks, struct gp_request *request);
// Waits for that long, -1 for ever, for the peek that is being made.
void gp_peeks_poll(struct gp_peeks *peeks, int timeout_ms);
// A last peek at all that the history holds, made here. -1 on failure.
int gp_peeks_last(struct gp_peeks *peeks);
void gp_peeks_free(struct gp_peeks *peeks);

#endif
