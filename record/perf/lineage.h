// Which threads descend from each thread that counters were opened on, and when each lived.
#ifndef GPUPERF_RECORD_PERF_LINEAGE_H
#define GPUPERF_RECORD_PERF_LINEAGE_H

#include "sampler.h"

struct gp_root {
    pid_t pid;
    int64_t descendant_count;
    bool has_forked; // Some of those are in other processes.
    int64_t end_ns;  // Or 0.
};

struct gp_lineage {
    struct gp_sampler *sampler;
    struct gp_map positions; // Of each root, by its tid.
    struct gp_map ancestors; // The position of each thread's root, by its tid.
    struct gp_map born_ns;   // By tid.
    struct gp_map living;    // The pid of each thread that has not ended, by its tid.
    GP_ARRAY(struct gp_root) roots;
    bool is_doubtful; // Births may have been missed.
};

// It must stay where it is until it is closed.
void gp_lineage_open(struct gp_lineage *lineage, struct gp_host *host, const gp_pids *roots);
void gp_lineage_drain(struct gp_lineage *lineage);
void gp_lineage_stop(struct gp_lineage *lineage);
void gp_lineage_close(struct gp_lineage *lineage);

const struct gp_root *gp_lineage_root(const struct gp_lineage *lineage, pid_t tid);

#endif
