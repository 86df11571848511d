// Makes, names and discards drafts.
#include "draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpuperf/clock.h"
#include "gpuperf/memory.h"

// Where the file system allows, the draft has no name yet, and so no signal can leave it behind.
bool gp_file_draft_open(struct gp_file_draft *draft, const char *output) {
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

bool gp_file_draft_publish(struct gp_file_draft *draft, bool keeps_old_output) {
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

void gp_file_draft_close(struct gp_file_draft *draft) {
    if (draft->has_name) {
        unlink(draft->path);
    }
    if (draft->fd >= 0) {
        close(draft->fd);
    }
    free(draft->output);
    free(draft->path);
}
