// Which processes the host-side sources watch, and what /proc says of them.
#ifndef GPUPERF_RECORD_SCOPE_H
#define GPUPERF_RECORD_SCOPE_H

#include <stdbool.h>
#include <sys/types.h>

#include "gpuperf/memory.h"

// One of the three is set.
struct gp_scope {
    pid_t command;       // The command, and every process that it starts.
    const pid_t *pids;   // Running processes, and every process below them. Ends with 0.
    bool is_system_wide; // Everything.
};

typedef GP_ARRAY(pid_t) gp_pids;

// Those that exist at this moment. The caller frees the items.
gp_pids gp_scope_processes(const struct gp_scope *scope);
gp_pids gp_threads_of(pid_t pid);
// Whether the running processes that it names have all ended.
bool gp_scope_has_ended(const struct gp_scope *scope);

// The content of a file of /proc or /sys, with a NUL after it; or NULL, with errno set. The caller
// frees it. `size` may be NULL.
__attribute__((format(printf, 2, 3))) char *gp_read_text(size_t *size, const char *path_format,
                                                         ...);

struct gp_task_status {
    char name[64];
    char state; // As ps shows it.
    pid_t parent;
};

// Of a process or a thread. False if it has gone.
bool gp_task_status(pid_t id, struct gp_task_status *status);

#endif
