// Accepts connections, and receives each one's hello and memfd.
#include "listener.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

bool gp_listener_open(struct gp_listener *listener, struct gp_error *error) {
    *listener = (struct gp_listener){0};
    uint64_t unguessable;
    if (getrandom(&unguessable, sizeof unguessable, GRND_NONBLOCK) != sizeof unguessable) {
        unguessable = gp_now_ns();
    }
    snprintf(listener->name, sizeof listener->name, "gpuperf-%d-%016" PRIx64, getpid(),
             unguessable);
    struct sockaddr_un address;
    socklen_t size = gp_socket_address(&address, listener->name);
    listener->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->fd < 0 || bind(listener->fd, (struct sockaddr *)&address, size) != 0 ||
        listen(listener->fd, SOMAXCONN) != 0) {
        return gp_fail(error, "cannot open a socket for the collector: %s", strerror(errno));
    }
    return true;
}

// Returns false while there is nothing to read yet.
static bool receive_hello(int fd, struct gp_targets *targets) {
    struct gp_hello hello;
    int memory_fd = -1;
    // Room for one descriptor exactly, so that the kernel closes any more.
    _Alignas(struct cmsghdr) char control[CMSG_LEN(sizeof memory_fd)];
    struct iovec content = {&hello, sizeof hello};
    struct msghdr message = {.msg_iov = &content,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0) {
        return errno != EAGAIN && errno != EINTR;
    }
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == sizeof control) {
        memcpy(&memory_fd, CMSG_DATA(rights), sizeof memory_fd);
    }
    if (size == sizeof hello) {
        gp_targets_add(targets, gp_socket_peer(fd).pid, &hello, memory_fd);
    } else if (memory_fd >= 0) {
        close(memory_fd);
    }
    return true;
}

void gp_listener_poll(struct gp_listener *listener, struct gp_targets *targets) {
    for (int fd; (fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (gp_socket_peer(fd).uid == geteuid()) {
            GP_PUSH(listener->silent, fd);
        } else {
            close(fd);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < listener->silent.count; i++) {
        int fd = listener->silent.items[i];
        if (receive_hello(fd, targets)) {
            close(fd);
        } else {
            listener->silent.items[kept++] = fd;
        }
    }
    listener->silent.count = kept;
}

void gp_listener_close(struct gp_listener *listener) {
    for (size_t i = 0; i < listener->silent.count; i++) {
        close(listener->silent.items[i]);
    }
    free(listener->silent.items);
    if (listener->fd >= 0) {
        close(listener->fd);
    }
    *listener = (struct gp_listener){.fd = -1};
}
