// Redirects a program's output to a file, and later passes it on.
#include "held_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "gpuperf/input.h"

#define LOOK_EVERY_MS 50

int hold_output(struct gp_error *error) {
    int file = gp_temporary_file(error);
    if (file < 0) {
        return -1;
    }
    fcntl(file, F_SETFL, O_APPEND);
    int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (isatty(fd)) {
            dup2(fd == STDIN_FILENO ? null_fd : file, fd);
        }
    }
    close(null_fd);
    return file;
}

// Returns how far it got. The disk is given back as it goes.
static off_t pass_on(int file, off_t from, int terminal_fd) {
    char bytes[1 << 16];
    ssize_t size;
    off_t at = from;
    while ((size = pread(file, bytes, sizeof bytes, at)) > 0 &&
           (size = TEMP_FAILURE_RETRY(write(terminal_fd, bytes, size))) > 0) {
        at += size;
    }
    if (at > from) {
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, at);
    }
    return at;
}

void release_output(int file, int terminal_fd, int end_fd) {
    off_t at = 0;
    for (bool has_ended = false; !has_ended;) {
        has_ended = poll(&(struct pollfd){end_fd, POLLIN, 0}, 1, LOOK_EVERY_MS) > 0;
        at = pass_on(file, at, terminal_fd);
    }
}
