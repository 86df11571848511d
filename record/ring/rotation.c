// Opens, feeds, closes and removes the files of a rotating recording.
#include "rotation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../trace_file.h"
#include "series.h"

#define NAME_FORMAT "%s/part-%06" PRId64 ".data"
#define NAME_PATTERN "part-[0-9][0-9][0-9][0-9][0-9]*[0-9].data"
#define RETRY_NS GP_SECOND

struct open_file {
    struct gp_excerpt excerpt;
    struct gp_trace_file file;
    char *path;
    int64_t carried_bytes; // Which must not fill the file by themselves.
};

struct gp_rotation {
    const struct gp_record_options *options;
    struct gp_history *history;
    struct open_file *current; // NULL while no file can be made.
    struct open_file *closing; // The one before the cut, or NULL.
    int64_t cut_ns;            // INT64_MAX once it is complete.
    int64_t number;
    int64_t next_try_ns;
    struct gp_series closed;
};

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool can_write(const char *folder, struct gp_error *error) {
    struct stat status;
    if (is_folder(folder)) {
        return access(folder, W_OK | X_OK) == 0 ||
               gp_fail(error, "cannot write in %s: %s; name another folder with -o", folder,
                       strerror(errno));
    }
    if (lstat(folder, &status) == 0 && !S_ISREG(status.st_mode)) {
        return gp_fail(error, "--rotate needs a folder, which %s is not; name one with -o", folder);
    }
    size_t length = strlen(folder);
    char *name = gp_format("%.*s", (int)length - (length && folder[length - 1] == '/'), folder);
    struct gp_trace_file probe;
    bool is_writable = gp_trace_file_create(&probe, name, error);
    gp_trace_file_close(&probe);
    free(name);
    return is_writable;
}

struct gp_rotation *gp_rotation_create(const struct gp_record_options *options,
                                       struct gp_history *history, struct gp_error *error) {
    if (!can_write(options->output, error)) {
        return NULL;
    }
    struct gp_rotation *rotation = gp_allocate(1, sizeof *rotation);
    *rotation = (struct gp_rotation){.options = options, .history = history, .cut_ns = INT64_MAX};
    return rotation;
}

void gp_rotation_free(struct gp_rotation *rotation) {
    if (rotation) {
        gp_series_free(&rotation->closed);
        free(rotation);
    }
}

static int is_part(const struct dirent *entry) {
    return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0;
}

static int is_old_part(const struct dirent *entry) {
    return fnmatch(NAME_PATTERN ".old", entry->d_name, 0) == 0;
}

static void move_aside(const char *path) {
    char *old_path = gp_format("%s.old", path);
    rename(path, old_path);
    free(old_path);
}

static void remove_file(const char *path) {
    unlink(path);
}

static void for_each_file(const char *folder, int (*is_chosen)(const struct dirent *),
                          void (*act)(const char *path)) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_chosen, NULL);
    for (int i = 0; i < count; i++) {
        char *path = gp_format("%s/%s", folder, entries[i]->d_name);
        act(path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static void warn(const struct gp_rotation *rotation, const char *cause) {
    char *warning = gp_format("some of the recording could not be written to %s: %s",
                              rotation->options->output, cause);
    gp_journal_warn(rotation->history->journal, warning);
    free(warning);
}

static struct open_file *open_file(struct gp_rotation *rotation, int64_t start_ns) {
    struct open_file *opened = gp_allocate(1, sizeof *opened);
    struct gp_part part = {rotation->number + 1, start_ns, INT64_MAX, "rotate", NULL, GP_NULL};
    struct gp_error error;
    opened->path = gp_format(NAME_FORMAT, rotation->options->output, part.number);
    mkdir(rotation->options->output, 0700);
    if (gp_trace_file_create(&opened->file, opened->path, &error) &&
        gp_excerpt_start(&opened->excerpt, rotation->history, opened->file.fd, 0, &part, &error)) {
        gp_trace_file_name(&opened->file, &error);
        rotation->number++;
        return opened;
    }
    warn(rotation, error.message);
    gp_trace_file_close(&opened->file);
    free(opened->path);
    free(opened);
    return NULL;
}

static void close_file(struct gp_rotation *rotation, struct open_file *file) {
    struct gp_error error;
    if (!gp_excerpt_finish(&file->excerpt, &error)) {
        warn(rotation, error.message);
    }
    rotation->history->journal->summary->lost += file->excerpt.totals.unwritten;
    gp_trace_file_close(&file->file);
    gp_series_add(&rotation->closed, file->path, &file->excerpt.totals);
    free(file);
}

void gp_rotation_begin(struct gp_rotation *rotation) {
    const char *folder = rotation->options->output;
    if (is_folder(folder)) {
        for_each_file(folder, is_old_part, remove_file);
        for_each_file(folder, is_part, move_aside);
    } else {
        move_aside(folder);
    }
    rotation->current = open_file(rotation, rotation->history->journal->start_ns);
}

static void feed(struct open_file *file, const struct gp_timed_rows *rows, int64_t after_ns) {
    if (file && gp_is_streamed(rows->kind)) {
        gp_excerpt_take(&file->excerpt, rows, (struct gp_period){after_ns, INT64_MAX},
                        GP_STANDING_OWN);
    } else if (file) {
        gp_excerpt_follow(&file->excerpt, rows);
    }
}

// A row that comes too late for its own file goes in the next, so that the folder lacks nothing.
void gp_rotation_hear(struct gp_rotation *rotation, const struct gp_timed_rows *rows) {
    feed(rotation->closing, rows, GP_NULL);
    feed(rotation->current, rows, rotation->cut_ns == INT64_MAX ? GP_NULL : rotation->cut_ns);
}

static bool is_spent(const struct gp_rotation *rotation, int64_t now_ns) {
    if (!rotation->current) {
        return true;
    }
    const struct gp_excerpt *excerpt = &rotation->current->excerpt;
    const struct gp_writer_totals *totals = gp_writer_totals(excerpt->writer);
    struct gp_extent extent = rotation->options->ring.rotate;
    int64_t age_ns = now_ns - excerpt->part.start_ns;
    int64_t bytes = totals->bytes - rotation->current->carried_bytes;
    int64_t max_bytes = rotation->options->max_bytes;
    return (extent.ns && age_ns >= extent.ns) || (extent.bytes && bytes >= extent.bytes) ||
           (max_bytes && bytes >= max_bytes / 3) || (totals->full_errno && age_ns >= RETRY_NS);
}

int64_t gp_rotation_poll(struct gp_rotation *rotation) {
    int64_t now_ns = gp_now_ns();
    if (rotation->cut_ns != INT64_MAX || now_ns < rotation->next_try_ns ||
        !is_spent(rotation, now_ns)) {
        return rotation->cut_ns;
    }
    struct open_file *next = open_file(rotation, now_ns);
    if (!next) {
        rotation->next_try_ns = now_ns + RETRY_NS;
        return INT64_MAX;
    }
    rotation->closing = rotation->current;
    rotation->current = next;
    if (rotation->closing) {
        rotation->closing->excerpt.part.end_ns = now_ns;
    }
    return rotation->cut_ns = now_ns;
}

// The file that is being written counts too.
static void prune(struct gp_rotation *rotation) {
    const struct gp_record_options *options = rotation->options;
    int64_t most_bytes = options->max_bytes ? options->max_bytes : INT64_MAX;
    int64_t bytes = gp_writer_totals(rotation->current->excerpt.writer)->bytes;
    gp_series_prune(&rotation->closed, options->ring.keep - 1, most_bytes - bytes);
}

void gp_rotation_advance(struct gp_rotation *rotation, int64_t due_ns) {
    if (rotation->cut_ns <= due_ns) {
        struct gp_excerpt *excerpt = &rotation->current->excerpt;
        const struct gp_writer_totals *totals = gp_writer_totals(excerpt->writer);
        gp_writer_flush(excerpt->writer);
        int64_t bytes_before = totals->bytes;
        gp_excerpt_carry(excerpt);
        rotation->current->carried_bytes = totals->bytes - bytes_before;
        if (rotation->closing) {
            close_file(rotation, rotation->closing);
        }
        rotation->closing = NULL;
        rotation->cut_ns = INT64_MAX;
    }
    if (rotation->closing) {
        gp_writer_flush(rotation->closing->excerpt.writer);
    }
    if (rotation->current) {
        gp_writer_flush(rotation->current->excerpt.writer);
        prune(rotation);
    }
}

void gp_rotation_finish(struct gp_rotation *rotation) {
    struct gp_journal *journal = rotation->history->journal;
    int64_t now_ns = gp_now_ns();
    gp_rotation_advance(rotation, now_ns);
    if (rotation->current) {
        rotation->current->excerpt.part.end_ns = now_ns;
        close_file(rotation, rotation->current);
    }
    memset(journal->summary->counts, 0, sizeof journal->summary->counts);
    const struct gp_series *closed = &rotation->closed;
    for (size_t i = 0; i < closed->files.count; i++) {
        const struct gp_part_totals *totals = &closed->files.items[i].totals;
        for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
            journal->summary->counts[kind] += totals->counts[kind];
        }
        journal->summary->bytes += totals->bytes;
        journal->summary->kept_ns += closed->removed ? totals->end_ns - totals->start_ns : 0;
    }
}
