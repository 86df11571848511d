// Creates the output file, and moves an older one aside.
#include "trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuperf/memory.h"
#include "gpuperf/writer.h"

bool gp_trace_file_create(struct gp_trace_file *file, const char *path, struct gp_error *error) {
    *file = (struct gp_trace_file){.path = path};
    struct stat status;
    // Through a link too, which may be /dev/stdout, we write in place and rename nothing.
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    } else {
        file->temporary_path = gp_format("%s.XXXXXX", path);
        file->fd = mkostemp(file->temporary_path, O_CLOEXEC);
    }
    if (file->fd < 0) {
        gp_fail(error, "cannot write %s: %s; name another file with -o", path, strerror(errno));
        free(file->temporary_path);
        file->temporary_path = NULL;
        return false;
    }
    gp_mark_being_written(file->fd);
    return true;
}

bool gp_trace_file_name(struct gp_trace_file *file, struct gp_error *error) {
    if (!file->temporary_path) {
        return true;
    }
    char *old_path = gp_format("%s.old", file->path);
    bool is_named = (rename(file->path, old_path) == 0 || errno == ENOENT) &&
                    rename(file->temporary_path, file->path) == 0;
    if (!is_named) {
        gp_fail(error, "cannot replace %s (%s), so the trace is in %s", file->path, strerror(errno),
                file->temporary_path);
    }
    free(old_path);
    free(file->temporary_path);
    file->temporary_path = NULL;
    return is_named;
}

int gp_trace_file_close(struct gp_trace_file *file) {
    if (file->temporary_path) {
        unlink(file->temporary_path);
        free(file->temporary_path);
    }
    return file->fd >= 0 && close(file->fd) != 0 ? errno : 0;
}
