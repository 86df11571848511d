// Waits for a child process, with a deadline.
#include "child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpuperf/clock.h"

#define POLL_PERIOD_US 2000

bool gp_await_child(pid_t pid, struct gp_error *error) {
    int64_t deadline_ns = gp_now_ns() + GP_PATIENCE_S * GP_SECOND;
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0) {
        if (gp_now_ns() > deadline_ns) {
            // It is not waited for again: a process that is stuck in the driver may never die.
            kill(pid, SIGKILL);
            return gp_fail(error, "it hung for %d s", GP_PATIENCE_S);
        }
        usleep(POLL_PERIOD_US);
    }
    if (ended < 0) {
        return gp_fail(error, "cannot wait for it: %s", strerror(errno));
    }
    if (WIFSIGNALED(status)) {
        return gp_fail(error, "it crashed: %s", strsignal(WTERMSIG(status)));
    }
    return status == 0 || gp_fail(error, "it ended with status %d", WEXITSTATUS(status));
}
