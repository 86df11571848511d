// Surveys processes' memory on a thread of its own. The kernel walks every page table for it, which
// takes long enough in a large process that the target's buffers would fill.
#ifndef GPUPERF_NUMA_SURVEYOR_H
#define GPUPERF_NUMA_SURVEYOR_H

#include <pthread.h>
#include <stdatomic.h>

#include "../scope.h"
#include "residence.h"

struct gp_survey {
    pid_t pid;
    int64_t start_ns;
    int cause; // Why there are no residences, as an errno; or 0.
    gp_residences residences;
    uint64_t open_gpus; // A bit for each /dev/nvidiaN.
};

typedef GP_ARRAY(struct gp_survey) gp_surveys;

// All zeros is an idle one.
struct gp_surveyor {
    bool is_busy;
    pthread_t thread;
    atomic_bool should_stop;
    gp_surveys surveys;
    int64_t cost_ns; // The CPU time that the last round took.
};

void gp_surveyor_start(struct gp_surveyor *surveyor, const gp_pids *pids);
// True once for each round, when it is done: `surveys` is then the caller's to take or free.
// With `is_last`, it ends the round early and waits.
bool gp_surveyor_collect(struct gp_surveyor *surveyor, bool is_last);
void gp_surveys_free(gp_surveys *surveys);

#endif
