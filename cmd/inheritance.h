// What a program inherits from this process, and what recording one changes. Put back, it lets this
// process print its results, and lets another program start as the first did.
#ifndef GPUPERF_CMD_INHERITANCE_H
#define GPUPERF_CMD_INHERITANCE_H

#include <signal.h>
#include <sys/resource.h>

struct inheritance {
    int fds[3]; // Copies of the standard descriptors. -1 for one that was closed.
    sigset_t mask;
    struct sigaction child_action;
    struct rlimit open_files;
};

struct inheritance save_inheritance(void);
// Signals stay blocked until `restore_signals`, which lets any that is waiting take effect.
void restore_files(const struct inheritance *inheritance);
void restore_signals(const struct inheritance *inheritance);

#endif
