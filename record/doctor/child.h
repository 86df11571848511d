// Waiting for a child process that may crash or hang.
#ifndef GPUPERF_DOCTOR_CHILD_H
#define GPUPERF_DOCTOR_CHILD_H

#include <sys/types.h>

#include "gpuperf/error.h"

// Without its persistence daemon, a machine with many GPUs takes tens of seconds to start CUDA.
#define GP_PATIENCE_S 60

// Fails, saying how the child ended, unless that was with status 0. Kills one that takes too long.
bool gp_await_child(pid_t pid, struct gp_error *error);

#endif
