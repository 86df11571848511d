// The flight recorder: decides when the ring is dumped, and keeps the dumps within their limits.
#ifndef GPUPERF_RECORD_RING_FLIGHT_H
#define GPUPERF_RECORD_RING_FLIGHT_H

#include "../control/server.h"
#include "history.h"

struct gp_flight;

struct gp_flight *gp_flight_create(const struct gp_record_options *options,
                                   struct gp_history *history);
void gp_flight_free(struct gp_flight *flight);

void gp_flight_hear(struct gp_flight *flight, const struct gp_timed_rows *rows);
// The earliest time that a dump may yet start at.
int64_t gp_flight_horizon_ns(const struct gp_flight *flight);
// When the next dump ends, and so is due; INT64_MAX if none can be.
int64_t gp_flight_due_ns(const struct gp_flight *flight);
// After a flush: starts the dump that is due by `due_ns`. All rows up to `settled_ns` are in.
void gp_flight_advance(struct gp_flight *flight, int64_t due_ns, int64_t settled_ns);
// Sees to a dump that has been written.
void gp_flight_poll(struct gp_flight *flight);
bool gp_flight_is_dumping(const struct gp_flight *flight);

// Asks for a dump. Returns false if that must be tried again.
bool gp_flight_signal(struct gp_flight *flight);
enum gp_outcome gp_flight_serve_dump(struct gp_flight *flight, struct gp_request *request);

// Makes the dumps that are still owed, and writes the ring to `fd` as the recording's own trace.
void gp_flight_finish(struct gp_flight *flight, int fd);

#endif
