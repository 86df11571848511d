// Writes a stretch of the history as one trace: here, or in a child, which has the history as it
// was at the fork. The recorder thus neither waits for the disk nor shares anything with the
// writer.
#ifndef GPUPERF_RECORD_RING_DUMP_H
#define GPUPERF_RECORD_RING_DUMP_H

#include "excerpt.h"

struct gp_dump {
    struct gp_part part; // It starts later if the history does not reach that far.
    int fd;
    int64_t size_limit;
    // The previous part holds the rows that had both ended and arrived by these times.
    int64_t previous_end_ns;
    int64_t previous_made_ns;
    bool is_unsettled; // Some process has not handed over all that came before the end.
};

struct gp_dump_result {
    bool is_whole;
    struct gp_error error;        // Unless it is whole.
    struct gp_part_totals totals; // All zeros if there is no trace at all.
};

// Call either after a flush. This one spends the history for any dump that would start earlier.
struct gp_dump_result gp_dump_here(struct gp_history *history, const struct gp_dump *dump);

// All zeros is none.
struct gp_dumper {
    pid_t pid;
    int result_fd;
};

bool gp_dumper_start(struct gp_dumper *dumper, struct gp_history *history,
                     const struct gp_dump *dump, struct gp_error *error);
// Returns false if there is no child, or it is still at work after that time, which is -1 for ever.
bool gp_dumper_finish(struct gp_dumper *dumper, int timeout_ms, struct gp_dump_result *result);

#endif
