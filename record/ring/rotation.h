// Splits the recording into a folder of files, each written as its rows come.
//
// A row belongs to the file in whose time it ended, but may arrive later. So after a cut both
// files are open until every row from before it is in.
#ifndef GPUPERF_RECORD_RING_ROTATION_H
#define GPUPERF_RECORD_RING_ROTATION_H

#include "history.h"

struct gp_rotation;

// Checks that the folder can be written, and changes nothing yet. NULL on failure.
struct gp_rotation *gp_rotation_create(const struct gp_record_options *options,
                                       struct gp_history *history, struct gp_error *error);
void gp_rotation_free(struct gp_rotation *rotation);
// Once the command has started: moves an earlier run's files aside, and opens the first.
void gp_rotation_begin(struct gp_rotation *rotation);

void gp_rotation_hear(struct gp_rotation *rotation, const struct gp_timed_rows *rows);
// Makes a cut if the file is long or large enough. Returns the cut that has yet to be completed,
// or INT64_MAX.
int64_t gp_rotation_poll(struct gp_rotation *rotation);
// After a flush: flushes the files, and completes a cut that was made by `due_ns`.
void gp_rotation_advance(struct gp_rotation *rotation, int64_t due_ns);
void gp_rotation_finish(struct gp_rotation *rotation);

#endif
