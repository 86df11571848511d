// Writes the imported trace to a draft beside the output, and renames it once it is whole.
#include "gpuperf/import.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "gpuperf/clock.h"
#include "gpuperf/memory.h"
#include "merge.h"

struct draft {
    char *output; // With links followed, so that they are kept.
    char *path;
    bool has_name;
    int fd;
};

// Where the file system allows, the draft has no name yet, and so no signal can leave it behind.
static bool open_draft(struct draft *draft, const char *output) {
    draft->output = realpath(output, NULL);
    draft->output = draft->output ? draft->output : gp_format("%s", output);
    const char *slash = strrchr(draft->output, '/');
    int folder_size = slash ? (int)(slash - draft->output) + 1 : 0;
    char *folder = gp_format("%.*s.", folder_size, draft->output);
    draft->path = gp_format("%s/.gpuperf-%d-%llx", folder, getpid(), (long long)gp_now_ns());
    draft->fd = access("/proc/self/fd", F_OK) == 0
                    ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)
                    : -1;
    free(folder);
    if (draft->fd < 0) {
        draft->fd = open(draft->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        draft->has_name = draft->fd >= 0;
    }
    return draft->fd >= 0;
}

static bool publish(struct draft *draft, bool keeps_old_output) {
    char *handle = gp_format("/proc/self/fd/%d", draft->fd);
    char *old = gp_format("%s.old", draft->output);
    draft->has_name =
        draft->has_name || linkat(AT_FDCWD, handle, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) == 0;
    // A network file system may report a full disk only when a descriptor is closed.
    bool is_published = draft->has_name && close(dup(draft->fd)) == 0 &&
                        (!keeps_old_output || rename(draft->output, old) == 0 || errno == ENOENT) &&
                        rename(draft->path, draft->output) == 0;
    draft->has_name &= !is_published;
    free(old);
    free(handle);
    return is_published;
}

static void close_draft(struct draft *draft) {
    if (draft->has_name) {
        unlink(draft->path);
    }
    if (draft->fd >= 0) {
        close(draft->fd);
    }
    free(draft->output);
    free(draft->path);
}

static bool copy_file(int from, int to, struct gp_error *error) {
    const size_t step = 1 << 30;
    off_t offset = 0;
    ssize_t count;
    do {
        count = sendfile(to, from, &offset, step);
    } while (count > 0 || (count < 0 && errno == EINTR));
    return count == 0 || gp_fail(error, "%s", strerror(errno));
}

static struct gp_trace *import_to(struct draft *draft, const struct gp_import_request *request,
                                  const struct stat *existing, struct gp_error *error) {
    int only_fd;
    struct gp_trace *trace =
        gp_open_inputs_except(request->paths, request->path_count, existing, &only_fd, error);
    if (!trace) {
        return NULL;
    }
    struct gp_error cause;
    bool is_written = only_fd >= 0 ? copy_file(only_fd, draft->fd, &cause)
                                   : gp_merge_into(trace, draft->fd, &cause);
    if (existing) {
        fchmod(draft->fd, existing->st_mode & ACCESSPERMS);
    }
    if (!is_written || !publish(draft, request->keeps_old_output)) {
        gp_fail(error, "cannot write %s: %s", request->output,
                is_written ? strerror(errno) : cause.message);
        gp_trace_close(trace);
        return NULL;
    }
    return trace;
}

struct gp_trace *gp_import(const struct gp_import_request *request, struct gp_error *error) {
    struct stat status;
    bool exists = stat(request->output, &status) == 0;
    if (!*request->output || strcmp(request->output, "-") == 0 ||
        (exists && !S_ISREG(status.st_mode))) {
        gp_fail_usage(error, "cannot write a trace to '%s': -o takes the name of a file",
                      request->output);
        return NULL;
    }
    struct draft draft = {0};
    struct gp_trace *trace = NULL;
    if (open_draft(&draft, request->output) && (!exists || access(request->output, W_OK) == 0)) {
        trace = import_to(&draft, request, exists ? &status : NULL, error);
    } else {
        gp_fail(error, "cannot write %s: %s", request->output, strerror(errno));
    }
    close_draft(&draft);
    return trace;
}
