// Opens perf events, and says why the kernel refused one.
#ifndef GPUPERF_RECORD_PERF_OPEN_H
#define GPUPERF_RECORD_PERF_OPEN_H

#include <sys/types.h>

#include "../journal.h"
#include "events.h"

// Returns the descriptor, or -1 with errno set. Where only user space may be watched and the event
// does not say what to watch, it sets the event's exclude_kernel and tries again.
int gp_perf_open(struct gp_perf_event *event, pid_t tid, int cpu, int leader_fd);

struct gp_perf_refusal {
    const char *status; // GP_NOT_SUPPORTED or GP_NOT_PERMITTED.
    char remedy[400];   // The cause, and what to do.
};

struct gp_perf_refusal gp_perf_refusal(const struct gp_perf_event *event, int cause,
                                       bool is_system_wide);
// "WHAT: not permitted: REMEDY", in the trace and to the user.
void gp_note_refusal(struct gp_journal *journal, const char *what,
                     const struct gp_perf_refusal *refusal);

#endif
