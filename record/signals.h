// Lets signals reach the command exactly as they would without gpuperf.
//
// The two share a process group. A signal sent to the group, as Ctrl-C is, has reached the command
// already; one sent to gpuperf alone must be passed on. Nothing in the signal tells which it was,
// so an idle witness process sits in the group too, and is asked whether it got the signal.
#ifndef GPUPERF_RECORD_SIGNALS_H
#define GPUPERF_RECORD_SIGNALS_H

#include <signal.h>

#include "gpuperf/error.h"

#define GP_WITNESS_NAME "signal-witness"

struct gp_signals {
    int fd; // Readable when a signal is waiting.
    sigset_t original_mask;
    struct sigaction original_child_action;
    pid_t witness; // Or 0.
    int witness_fd;
    bool dumps_on_usr2; // SIGUSR2 is then not passed on, but sets the next.
    bool wants_dump;
};

// Blocks the signals, and starts the witness. Call it before opening anything else.
bool gp_signals_take(struct gp_signals *signals, struct gp_error *error);
// In the command's process, before exec.
void gp_signals_restore(const struct gp_signals *signals);
// Handles the waiting signals, passing them to `command` unless that is 0. Says if one of them
// asked for an end.
bool gp_signals_relay(struct gp_signals *signals, pid_t command);
void gp_signals_dismiss_witness(struct gp_signals *signals);

#endif
