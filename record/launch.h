// Starts the command with the collector injected.
#ifndef GPUPERF_RECORD_LAUNCH_H
#define GPUPERF_RECORD_LAUNCH_H

#include "gpuperf/record.h"
#include "signals.h"
#include "sources.h"
#include "stacks/extras.h"

// If a standard descriptor is closed, a file of ours would take its number, and get our messages.
// This fills such places in a way that the command does not inherit.
void gp_fill_standard_descriptors(void);

struct gp_launch {
    const struct gp_record_options *options;
    const struct gp_signals *signals;
    const char *collector_path;
    const char *socket_name;
    const struct gp_extras *extras;
    struct gp_sources *sources; // Opened between the fork and the exec.
};

// In place of gp_launch, when there is no command.
void gp_attach(struct gp_sources *sources);
// Returns the pid; or 0, with `*status` set to one of GP_STATUS_*.
pid_t gp_launch(const struct gp_launch *launch, int *status, struct gp_error *error);

#endif
