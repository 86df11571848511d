// Unpacks embedded libraries into files that have no name.
#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpuperf/memory.h"

GP_EMBED(collector, GP_COLLECTOR_FILE);

// Fills the file, and proves that it can be mapped as code. Closes it on failure.
static bool fill(int fd, const char *bytes, size_t size) {
    if (fd < 0) {
        return false;
    }
    errno = EFBIG; // The cause of a short write.
    void *code = write(fd, bytes, size) == (ssize_t)size
                     ? mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0)
                     : MAP_FAILED;
    int cause = errno;
    if (code == MAP_FAILED) {
        close(fd);
    } else {
        munmap(code, size);
    }
    errno = cause;
    return code != MAP_FAILED;
}

bool gp_image_unpack(struct gp_image *image, const char *name, const char *start, const char *end,
                     struct gp_error *error) {
    image->fd = memfd_create(name, MFD_CLOEXEC);
    bool is_filled = fill(image->fd, start, end - start);
    int cause = errno;
    // Some hardened kernels forbid code in a memfd.
    const char *folders[] = {
        getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp", "/dev/shm", getenv("HOME"), "."};
    for (size_t i = 0; i < GP_COUNT_OF(folders) && !is_filled; i++) {
        image->fd = folders[i] ? open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0700) : -1;
        is_filled = fill(image->fd, start, end - start);
    }
    if (!is_filled) {
        image->fd = -1;
        return gp_fail(error,
                       "cannot unpack %s: %s; check ulimit -f, or set TMPDIR to a folder where "
                       "programs may run",
                       name, strerror(cause));
    }
    snprintf(image->path, sizeof image->path, "/proc/%d/fd/%d", getpid(), image->fd);
    if (access(image->path, R_OK) != 0) {
        return gp_fail(error, "cannot reach %s: %s; gpuperf needs /proc to be mounted", image->path,
                       strerror(errno));
    }
    return true;
}

bool gp_image_unpack_collector(struct gp_image *image, struct gp_error *error) {
    return gp_image_unpack(image, "gpuperf-collector", collector_start, collector_end, error);
}

void gp_image_close(struct gp_image *image) {
    if (image->fd >= 0) {
        close(image->fd);
    }
    image->fd = -1;
}
