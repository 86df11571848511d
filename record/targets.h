// The traced processes: each is drained while it lives, and gets an ending when it goes.
#ifndef GPUPERF_RECORD_TARGETS_H
#define GPUPERF_RECORD_TARGETS_H

#include <sys/types.h>

#include "channel.h"
#include "decoder.h"

struct gp_target;

// Set `journal`, and leave the rest zero.
struct gp_targets {
    struct gp_journal *journal;
    GP_ARRAY(struct gp_target *) live;
    struct gp_map ended;  // The process that last had each pid.
    struct gp_map abrupt; // The processes that skipped the collector's exit handler.
    struct gp_order order;
    uint32_t order_serial; // 0 until there is one.
    bool is_finished;
};

struct gp_target_status {
    pid_t pid;
    enum gp_collector_state state;
    bool has_obeyed; // The state is for the latest order.
    int64_t window_count;
};

// Takes over `memory_fd`, which is -1 if the collector could not make one.
void gp_targets_add(struct gp_targets *targets, pid_t pid, const struct gp_hello *hello,
                    int memory_fd);
// Reads what every process has published, retires those that are gone, and returns the bytes read.
size_t gp_targets_drain(struct gp_targets *targets);
// Posts the order to every process, and to each that comes later.
void gp_targets_order(struct gp_targets *targets, const struct gp_order *order);
// Of the process at that position among the live.
struct gp_target_status gp_targets_status(const struct gp_targets *targets, size_t position);
// Notes each process's thread count, if it has changed.
void gp_targets_sample(struct gp_targets *targets);
// Hands the writer the losses and rows that are being held.
void gp_targets_flush(struct gp_targets *targets);
// Every row that ended by this time has been published, and has no more to wait for.
int64_t gp_targets_settled_ns(const struct gp_targets *targets);
// Each does, for every process, what decoder.h says.
void gp_targets_visit_open(const struct gp_targets *targets, int64_t end_ns, gp_row_reader *visit,
                           void *context);
void gp_targets_visit_leases(const struct gp_targets *targets, gp_row_reader *visit, void *context);
void gp_targets_forget(struct gp_targets *targets);
// Says how a process ended, if it was a traced one. `status` is as waitpid gives it.
void gp_targets_reaped(struct gp_targets *targets, pid_t pid, int status);
// Retires those that still run, tells their collectors to stop, and frees everything.
void gp_targets_finish(struct gp_targets *targets);

// "exited with status 3" or "killed by SIGKILL". The caller frees it.
char *gp_describe_status(int status);

#endif
