// What passes over the control socket: one request, then one reply and its bytes.
//
// The socket is in the abstract namespace, so it leaves nothing behind however the recorder ends.
// Anyone can reach such a name, so each end checks the other's user.
#ifndef GPUPERF_RECORD_CONTROL_PROTOCOL_H
#define GPUPERF_RECORD_CONTROL_PROTOCOL_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../transport.h"

#define GP_LARGEST_ANSWER (256 << 20)

struct gp_control_request {
    char version[32]; // An answer may hold structs, so both ends must be one version.
    char verb[32];
    int64_t timeout_ns;
    char argument[PATH_MAX];
};

struct gp_control_reply {
    uint32_t has_failed; // The bytes that follow then say why.
    uint32_t size;
};

// Containers can share these names while each has its own pids, so the namespace is part of one.
static inline socklen_t gp_control_address(struct sockaddr_un *address, pid_t recorder) {
    struct stat pid_namespace = {0};
    stat("/proc/self/ns/pid", &pid_namespace);
    char name[GP_SOCKET_NAME_SIZE];
    snprintf(name, sizeof name, "gpuperf-control-%u-%ju-%d", geteuid(),
             (uintmax_t)pid_namespace.st_ino, recorder);
    return gp_socket_address(address, name);
}

#endif
