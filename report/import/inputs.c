// Turns the paths that a user gives into one open trace.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gpuperf/input.h"
#include "importers.h"
#include "merge.h"

#define DEFAULT_INPUT "gpuperf.data"
// For each core's reads, for an import, and for what the command writes.
#define SPARE_DESCRIPTORS 64

struct skipped_file {
    char *reason;
    bool is_broken_trace;
};

struct inputs {
    const struct stat *output;
    GP_ARRAY(struct gp_trace_source) sources; // Their names are owned.
    GP_ARRAY(struct skipped_file) skipped;
    struct gp_map seen; // The files among the sources, by device and inode.
    size_t repeats;
    rlim_t most_descriptors;
};

static bool is_output(const struct inputs *inputs, const struct stat *status) {
    return inputs->output && inputs->output->st_dev == status->st_dev &&
           inputs->output->st_ino == status->st_ino;
}

static bool add_source(struct inputs *inputs, struct gp_source *source, struct gp_error *error) {
    struct stat status;
    if (fstat(source->fd, &status) != 0) {
        return gp_fail(error, "cannot read %s: %s", source->name, strerror(errno));
    }
    if (is_output(inputs, &status)) {
        return gp_fail_usage(error, "%s is both an input and the output; give -o another name",
                             source->name);
    }
    // Such as through a link named "latest", which would double every total.
    int64_t identity = GP_KEY((int64_t)status.st_dev, (int64_t)status.st_ino);
    size_t earlier = gp_map_get(&inputs->seen, identity, INT64_MAX);
    if (earlier < inputs->sources.count && S_ISREG(status.st_mode)) {
        char *reason = gp_format("skipped a file: %s was read already, as %s", source->name,
                                 inputs->sources.items[earlier].name);
        GP_PUSH(inputs->skipped, (struct skipped_file){reason, false});
        inputs->repeats++;
        return true;
    }
    int fd = gp_source_as_trace(source, error);
    if (fd < 0) {
        return false;
    }
    if (!gp_check_header(fd, source->name, error)) {
        close(fd);
        return false;
    }
    bool is_at_path =
        source->fd != STDIN_FILENO && S_ISREG(status.st_mode) && gp_is_trace(source->fd);
    if (is_at_path && inputs->sources.count &&
        (rlim_t)fd + SPARE_DESCRIPTORS > inputs->most_descriptors) {
        close(fd);
        fd = -1;
    }
    gp_map_set(&inputs->seen, identity, (int64_t)inputs->sources.count);
    GP_PUSH(inputs->sources, (struct gp_trace_source){gp_format("%s", source->name), fd});
    return true;
}

static bool add_file(struct inputs *inputs, struct gp_source *source, struct gp_error *error) {
    source->fd = open(source->name, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0) {
        return gp_fail(error, "cannot open %s: %s", source->name, strerror(errno));
    }
    bool is_added = add_source(inputs, source, error);
    close(source->fd);
    return is_added;
}

// An .old file is an earlier run, which would be counted with the present one.
static int is_candidate(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && (!suffix || strcmp(suffix, ".old") != 0);
}

static bool add_folder(struct inputs *inputs, const char *folder, struct gp_error *error);

// A rank that rotates its trace has a folder of its own, rankN. Other folders may be other runs.
static bool is_rank_folder(const char *path, const struct stat *status) {
    const char *name = strrchr(path, '/') + 1;
    struct stat link;
    return S_ISDIR(status->st_mode) && fnmatch("rank+([0-9])", name, FNM_EXTMATCH) == 0 &&
           lstat(path, &link) == 0 && !S_ISLNK(link.st_mode);
}

// One bad file does not hide the rest of a job: it becomes a notice.
static bool add_folder_entry(struct inputs *inputs, const char *path, struct gp_error *error) {
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_special && !is_rank_folder(path, &status)) {
        return true;
    }
    struct gp_source source = {.name = path};
    if (is_special ? add_folder(inputs, path, error) : add_file(inputs, &source, error)) {
        return true;
    }
    GP_PUSH(inputs->skipped, (struct skipped_file){gp_format("skipped a file: %s", error->message),
                                                   !source.is_other_file});
    return !error->is_usage;
}

static bool add_folder(struct inputs *inputs, const char *folder, struct gp_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_candidate, versionsort);
    if (count < 0) {
        return gp_fail(error, "cannot read the folder %s: %s", folder, strerror(errno));
    }
    size_t traces_before = inputs->sources.count + inputs->repeats;
    size_t skipped_before = inputs->skipped.count;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool is_added = true;
    for (int i = 0; i < count; i++) {
        char *path = gp_format("%s%s%s", folder, separator, entries[i]->d_name);
        is_added = is_added && add_folder_entry(inputs, path, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (is_added && inputs->sources.count + inputs->repeats == traces_before) {
        bool has_reason = inputs->skipped.count > skipped_before;
        return gp_fail(error, "the folder %s holds no traces%s%s", folder, has_reason ? "; " : "",
                       has_reason ? inputs->skipped.items[skipped_before].reason : "");
    }
    return is_added;
}

static bool add_path(struct inputs *inputs, const char *path, struct gp_error *error) {
    struct stat status;
    if (strcmp(path, "-") == 0) {
        return add_source(inputs, &(struct gp_source){.name = "standard input", .fd = STDIN_FILENO},
                          error);
    }
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        return add_folder(inputs, path, error);
    }
    return add_file(inputs, &(struct gp_source){.name = path}, error);
}

// The notices travel in a small trace of their own, as any other notice does.
static bool add_skip_notices(struct inputs *inputs, struct gp_error *error) {
    int fd = gp_temporary_file(error);
    if (fd < 0) {
        return false;
    }
    GP_PUSH(inputs->sources, (struct gp_trace_source){gp_format("(list of skipped files)"), fd});
    struct gp_error cause;
    struct gp_writer *writer = gp_writer_create(fd, 0, &cause);
    for (size_t i = 0; writer && i < inputs->skipped.count; i++) {
        const struct skipped_file *file = &inputs->skipped.items[i];
        struct gp_notice_row row = GP_ROW(notice, .partial = file->is_broken_trace);
        row.topic = gp_writer_text(writer, "skipped");
        row.message = gp_writer_text(writer, file->reason);
        gp_note(writer, &row);
    }
    bool is_written = writer && gp_writer_finish(writer, &cause);
    gp_writer_free(writer);
    return is_written || gp_fail_temporary(error, cause.message);
}

// Inputs stay open if they can, and a job can have more ranks than the usual soft limit.
static rlim_t allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) {
        return RLIM_INFINITY;
    }
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

struct gp_trace *gp_open_inputs_except(const char *const *paths, size_t count,
                                       const struct stat *output, int *only_fd,
                                       struct gp_error *error) {
    struct inputs inputs = {.output = output, .most_descriptors = allow_many_files()};
    bool is_added = true;
    for (size_t i = 0; is_added && i < count; i++) {
        is_added = add_path(&inputs, paths[i], error);
    }
    is_added = is_added && (!inputs.skipped.count || add_skip_notices(&inputs, error));
    struct gp_trace *trace =
        is_added ? gp_trace_open(inputs.sources.items, inputs.sources.count, error) : NULL;
    *only_fd = trace && inputs.sources.count == 1 ? inputs.sources.items[0].fd : -1;
    for (size_t i = 0; i < inputs.sources.count; i++) {
        if (!is_added && inputs.sources.items[i].fd >= 0) {
            close(inputs.sources.items[i].fd);
        }
        free((char *)inputs.sources.items[i].name);
    }
    for (size_t i = 0; i < inputs.skipped.count; i++) {
        free(inputs.skipped.items[i].reason);
    }
    free(inputs.sources.items);
    free(inputs.skipped.items);
    gp_map_free(&inputs.seen);
    return trace;
}

struct gp_trace *gp_open_inputs(const char *const *paths, size_t count, struct gp_error *error) {
    if (count) {
        return gp_open_inputs_except(paths, count, NULL, &(int){-1}, error);
    }
    if (access(DEFAULT_INPUT, F_OK) != 0) {
        gp_fail(error, "there is no " DEFAULT_INPUT " here; name a trace, or make one with "
                       "'gpuperf record'");
        return NULL;
    }
    return gp_open_inputs_except((const char *[]){DEFAULT_INPUT}, 1, NULL, &(int){-1}, error);
}
