// Gives each process and thread one id in the trace, whether its collector or a host-side source
// meets it first.
#ifndef GPUPERF_RECORD_ROSTER_H
#define GPUPERF_RECORD_ROSTER_H

#include <sys/types.h>

#include "gpuperf/map.h"
#include "gpuperf/writer.h"

struct gp_journal;

// All zeros is an empty one.
struct gp_roster {
    struct gp_map processes;  // By pid.
    struct gp_map threads;    // By process and tid.
    struct gp_map greeted_ns; // When each process's collector said hello.
    struct gp_map ended_ns;   // When a source saw each process end.
    struct gp_map names;      // The threads that keep the name they have.
};

// Each defines it if need be, with what /proc says of it.
int64_t gp_roster_process(struct gp_journal *journal, pid_t pid);
int64_t gp_roster_thread(struct gp_journal *journal, int64_t process, pid_t tid);
// Holds the rows that belong to no process, such as a GPU's power. It has no pid.
int64_t gp_roster_machine(struct gp_journal *journal);

// A name that was given through NVTX outranks the kernel's.
void gp_roster_name_thread(struct gp_journal *journal, int64_t thread, int64_t name,
                           bool is_from_nvtx);

// For a collector's hello: the id of the process that the row describes.
int64_t gp_roster_greet(struct gp_journal *journal, struct gp_process_row *row);
// For a source that sees a process begin or call exec. What a collector has said since then stands.
// Each returns the process.
int64_t gp_roster_fork(struct gp_journal *journal, pid_t pid, pid_t parent, int64_t name,
                       int64_t time_ns);
int64_t gp_roster_exec(struct gp_journal *journal, pid_t pid, const char *name, int64_t time_ns);
void gp_roster_exit(struct gp_journal *journal, pid_t pid, int64_t time_ns);

// Threads are leased. Before a sweep of the catalogue, this shows a row for each that still runs.
void gp_roster_visit_leases(const struct gp_roster *roster, gp_row_reader *visit, void *context);
// After one, this drops the processes and threads that were swept.
void gp_roster_forget(struct gp_roster *roster, const struct gp_catalogue *catalogue);

void gp_roster_free(struct gp_roster *roster);

#endif
