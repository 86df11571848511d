// The socket on which collectors hand over their shared memory. Only this user's are accepted.
#ifndef GPUPERF_RECORD_LISTENER_H
#define GPUPERF_RECORD_LISTENER_H

#include "targets.h"

struct gp_listener {
    int fd;
    char name[GP_SOCKET_NAME_SIZE];
    GP_ARRAY(int) silent; // Connections that have not yet said hello.
};

bool gp_listener_open(struct gp_listener *listener, struct gp_error *error);
// Adds every process that has said hello. Never blocks.
void gp_listener_poll(struct gp_listener *listener, struct gp_targets *targets);
void gp_listener_close(struct gp_listener *listener);

#endif
