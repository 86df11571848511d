// Writes what the open events of -e have counted.
#ifndef GPUPERF_RECORD_PERF_COUNTS_H
#define GPUPERF_RECORD_PERF_COUNTS_H

#include "meters.h"

struct gp_counters {
    struct gp_host *host;
    gp_perf_events events;
    int64_t *names; // Each event's text.
    gp_pids roots;
    GP_ARRAY(struct gp_counter) open;
    struct gp_lineage lineage;
    gp_thread_reports reports;
    struct gp_meters meters;
    bool *is_metered;             // For each event; or NULL if threads get no meters.
    struct gp_reading *unwritten; // By root and event: read, less written. It may be negative.
    int anchor_fd;
    bool has_paused;
    int64_t start_ns;
    int64_t cpus_read_ns;
};

// The threads that have ended.
void gp_counts_write_ended(struct gp_counters *counters);
// The CPUs, and the threads that have meters.
void gp_counts_write_running(struct gp_counters *counters);
// All that is left, once the events are disabled.
void gp_counts_write_rest(struct gp_counters *counters);

#endif
