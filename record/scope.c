// Lists processes and threads from /proc.
#include "scope.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpuperf/map.h"
#include "nvml/gauge.h"
#include "signals.h"

char *gp_read_text(size_t *size, const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return NULL;
    }
    struct gp_buffer text = {0};
    char block[4096];
    ssize_t count;
    while ((count = read(fd, block, sizeof block)) > 0) {
        gp_buffer_append(&text, block, count);
    }
    int cause = errno;
    close(fd);
    if (count < 0) {
        free(text.bytes);
        errno = cause;
        return NULL;
    }
    if (size) {
        *size = text.size;
    }
    gp_buffer_append(&text, "", 1);
    return (char *)text.bytes;
}

// "PID (NAME) STATE PARENT ...", where the name may hold any character.
bool gp_task_status(pid_t id, struct gp_task_status *status) {
    char *text = gp_read_text(NULL, "/proc/%d/task/%d/stat", id, id);
    char *name = text ? strchr(text, '(') : NULL;
    char *end = name ? strrchr(name, ')') : NULL;
    bool is_known = end && strlen(end) > 4;
    if (is_known) {
        snprintf(status->name, sizeof status->name, "%.*s", (int)(end - name - 1), name + 1);
        status->state = end[2];
        status->parent = (pid_t)strtol(end + 4, NULL, 10);
    }
    free(text);
    return is_known;
}

static gp_pids list_numbers(const char *path) {
    gp_pids numbers = {0};
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
        if (number > 0) {
            GP_PUSH(numbers, number);
        }
    }
    if (folder) {
        closedir(folder);
    }
    return numbers;
}

gp_pids gp_threads_of(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return list_numbers(path);
}

// The command's orphans become the recorder's children.
static bool is_root(const struct gp_scope *scope, pid_t pid, pid_t parent) {
    for (const pid_t *given = scope->pids; given && *given; given++) {
        if (*given == pid) {
            return true;
        }
    }
    return scope->is_system_wide || (scope->command && parent == getpid());
}

static bool is_within(const struct gp_scope *scope, const struct gp_map *parents, pid_t pid) {
    // Ids can be reused while they are listed, which could make a loop.
    for (size_t depth = 0; pid && pid != getpid() && depth <= parents->count; depth++) {
        pid_t parent = (pid_t)gp_map_get(parents, pid, 0);
        if (is_root(scope, pid, parent)) {
            return true;
        }
        pid = parent;
    }
    return false;
}

gp_pids gp_scope_processes(const struct gp_scope *scope) {
    gp_pids all = list_numbers("/proc");
    if (scope->is_system_wide) {
        return all;
    }
    struct gp_map parents = {0};
    for (size_t i = 0; i < all.count; i++) {
        struct gp_task_status status;
        if (gp_task_status(all.items[i], &status) && strcmp(status.name, GP_WITNESS_NAME) != 0 &&
            strcmp(status.name, GP_GAUGE_NAME) != 0) {
            gp_map_set(&parents, all.items[i], status.parent);
        }
    }
    gp_pids within = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (is_within(scope, &parents, all.items[i])) {
            GP_PUSH(within, all.items[i]);
        }
    }
    gp_map_free(&parents);
    free(all.items);
    return within;
}

bool gp_scope_has_ended(const struct gp_scope *scope) {
    bool has_ended = scope->pids;
    for (const pid_t *pid = scope->pids; has_ended && *pid; pid++) {
        struct gp_task_status status;
        if (gp_task_status(*pid, &status)) {
            // A first thread that ends before the others is a zombie too.
            gp_pids threads = status.state == 'Z' ? gp_threads_of(*pid) : (gp_pids){0};
            has_ended = status.state == 'Z' && threads.count <= 1;
            free(threads.items);
        }
    }
    return has_ended;
}
