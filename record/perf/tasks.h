// Tells the roster of the processes and threads that the kernel's records show.
#ifndef GPUPERF_RECORD_PERF_TASKS_H
#define GPUPERF_RECORD_PERF_TASKS_H

#include "../journal.h"
#include "records.h"

struct gp_task {
    int64_t process;
    int64_t thread;
    int64_t name;
    int64_t blocked_ns;   // When it last blocked, or 0.
    int64_t preempted_ns; // Since when it has been pre-empted, or 0.
};

// Set `journal`, and leave the rest zero.
struct gp_tasks {
    struct gp_journal *journal;
    struct gp_map positions; // By tid.
    GP_ARRAY(struct gp_task) all;
};

// Returns the record's thread, which is good until the next call.
const struct gp_task *gp_tasks_follow(struct gp_tasks *tasks, const struct gp_perf_record *record);
void gp_tasks_free(struct gp_tasks *tasks);

#endif
