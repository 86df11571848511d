// Preloaded, makes a plain folder behave as resctrl's mon_groups does: a new group has its files at
// once, and can be removed with them. Its tasks are kept in ../moves/NAME, and every group shows
// the counters of ../mon_data.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *group_name(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return strncmp(name, "gpuperf-", strlen("gpuperf-")) == 0 ? name : NULL;
}

int mkdir(const char *path, mode_t mode) {
    int result = mkdirat(AT_FDCWD, path, mode);
    if (result != 0 || !strstr(path, "/mon_groups/")) {
        return result;
    }
    char moves[PATH_MAX];
    snprintf(moves, sizeof moves, "../../moves/%s", group_name(path));
    int group = open(path, O_RDONLY | O_DIRECTORY);
    close(openat(group, moves, O_WRONLY | O_CREAT, 0644));
    result = symlinkat(moves, group, "tasks") | symlinkat("../../mon_data", group, "mon_data");
    close(group);
    return result;
}

int rmdir(const char *path) {
    if (group_name(path)) {
        int group = open(path, O_RDONLY | O_DIRECTORY);
        unlinkat(group, "tasks", 0);
        unlinkat(group, "mon_data", 0);
        close(group);
    }
    return unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}
