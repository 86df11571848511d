// A group of sampling events, opened for every thread of a scope on every CPU, with a ring for each
// CPU. The kernel will not map an inherited event that is for all CPUs at once.
#ifndef GPUPERF_RECORD_PERF_TAPS_H
#define GPUPERF_RECORD_PERF_TAPS_H

#include "ring.h"
#include "sampler.h"

struct gp_taps {
    gp_perf_events events; // As they were opened. The last is the one that is sampled.
    gp_cpus cpus;
    struct gp_perf_ring *rings; // For each of those.
    GP_ARRAY(int) fds;          // Whole groups, by thread and then by CPU.
    bool is_system_wide;
    int epoll_fd; // Readable when a ring wants reading.
};

// They start as the command execs; with no command, at gp_taps_enable. Close them also on failure.
bool gp_taps_open(struct gp_taps *taps, const struct gp_scope *scope,
                  const struct gp_sampling *sampling, struct gp_perf_refusal *refusal);
void gp_taps_enable(const struct gp_taps *taps, bool is_enabled);
double gp_taps_running_share(const struct gp_taps *taps);
void gp_taps_close(struct gp_taps *taps);

static inline const struct perf_event_attr *gp_taps_attr(const struct gp_taps *taps) {
    return &taps->events.items[taps->events.count - 1].attr;
}

// The threads to open events on: -1 for the whole machine. The caller frees the items.
gp_pids gp_threads_to_watch(const struct gp_scope *scope);

#endif
