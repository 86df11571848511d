// Asks a running `gpuperf record` of the same user to do something.
#ifndef GPUPERF_CONTROL_H
#define GPUPERF_CONTROL_H

#include <stdint.h>
#include <sys/types.h>

#include "gpuperf/error.h"
#include "gpuperf/memory.h"

// The pid of a recorder, or 0 on failure. `pid` is its own or that of any process under it; 0
// stands for this user's only recording.
pid_t gp_control_find(pid_t pid, struct gp_error *error);

struct gp_question {
    const char *verb;
    const char *argument; // Or NULL.
    int64_t timeout_ns;
};

// Waits until the recorder has done what was asked. On success `answer` holds its bytes, with a NUL
// after them, and the caller frees it.
bool gp_control_ask(pid_t recorder, const struct gp_question *question, struct gp_buffer *answer,
                    struct gp_error *error);

// The answer to `status`.

struct gp_process_status {
    int64_t pid;
    int64_t windows; // That it has opened.
    char state[24];
};

struct gp_recording_status {
    int64_t pid;
    int64_t elapsed_ns;
    int64_t events;
    int64_t bytes;
    int64_t lost;
    char state[24];
    struct gp_process_status processes[];
};

#endif
