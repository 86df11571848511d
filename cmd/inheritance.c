// Saves and restores the standard descriptors, the signals and the limit on open files.
#include "inheritance.h"

#include <fcntl.h>
#include <unistd.h>

struct inheritance save_inheritance(void) {
    struct inheritance inheritance;
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        inheritance.fds[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (inheritance.fds[fd] < 0) {
            open("/dev/null", O_RDWR | O_CLOEXEC); // So that no file of ours takes the number.
        }
    }
    pthread_sigmask(SIG_SETMASK, NULL, &inheritance.mask);
    sigaction(SIGCHLD, NULL, &inheritance.child_action);
    getrlimit(RLIMIT_NOFILE, &inheritance.open_files);
    return inheritance;
}

void restore_files(const struct inheritance *inheritance) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (inheritance->fds[fd] >= 0) {
            dup2(inheritance->fds[fd], fd);
        } else {
            fcntl(fd, F_SETFD, FD_CLOEXEC);
        }
    }
    setrlimit(RLIMIT_NOFILE, &inheritance->open_files);
}

void restore_signals(const struct inheritance *inheritance) {
    sigaction(SIGCHLD, &inheritance->child_action, NULL);
    pthread_sigmask(SIG_SETMASK, &inheritance->mask, NULL);
}
