// Unfinished work and calls reach the trace when their process ends. A job that hangs is often
// killed together with its recorder, or looked at while it still hangs, so while a process is stuck
// each flush also writes a few `pending` rows that say on what.
#ifndef GPUPERF_RECORD_STUCK_H
#define GPUPERF_RECORD_STUCK_H

#include "gpuperf/map.h"
#include "gpuperf/writer.h"

struct gp_decoder;

// What one process was waiting for at the last look. All zeros before the first.
struct gp_stuck {
    int64_t oldest_correlation;
    bool was_written;
};

// Call it ahead of each flush of the writer.
void gp_stuck_look(struct gp_stuck *stuck, const struct gp_decoder *decoder);

// The rest is for the decode_*.c files, which know what is unfinished.

struct gp_look;

// `node` orders the work of one launch.
void gp_look_at_work(struct gp_look *look, const struct gp_pending_row *work, int64_t node);
void gp_list_unfinished_work(const struct gp_decoder *decoder, struct gp_look *look);
void gp_list_unfinished_callbacks(const struct gp_decoder *decoder, struct gp_look *look);

#endif
