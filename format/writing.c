// Tells a trace that is still being written from one that was cut short. Its writer holds a lock,
// which ends however that process does.
#include <fcntl.h>

#include "gpuperf/trace.h"
#include "gpuperf/writer.h"

// On a byte that no file reaches, since some network file systems enforce their locks.
static struct flock mark(short type) {
    return (struct flock){.l_type = type, .l_start = INT64_MAX - 1, .l_len = 1};
}

void gp_mark_being_written(int fd) {
    struct flock lock = mark(F_WRLCK);
    fcntl(fd, F_OFD_SETLK, &lock);
}

bool gp_is_being_written(int fd) {
    struct flock lock = mark(F_RDLCK);
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
