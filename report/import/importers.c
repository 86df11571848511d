// The table of importers. A file is recognised by its content, never by its name.
#include "importers.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "codings.h"
#include "gpuperf/text.h"
#include "gpuperf/trace.h"

#define EXCERPT_SIZE 24
#define NATIVE_MAGIC "\x89gpuperf"

static bool is_sqlite(struct gp_chars head) {
    return gp_begins_with(head, "SQLite format 3");
}

static const struct importer {
    bool (*recognise)(struct gp_chars head);
    bool (*import)(struct gp_source *source, struct gp_builder *builder, struct gp_error *error);
} importers[] = {
    {gp_is_chrome_json, gp_import_chrome_json},
    {is_sqlite, gp_import_nsys},
};

// Files that people try, and what to do first. The command is followed by the file's name.
static const struct {
    const char *magic;
    const char *what;
    const char *command;
} lookalikes[] = {
    {"NVIDIA Tegra Profiler Report", "an Nsight Systems report", "nsys export --type sqlite"},
    {"PK\x03\x04", "a zip archive", "unzip"},
    {"BZh", "compressed with bzip2", "bunzip2 --keep"},
    {"\xfd\x37zXZ", "compressed with xz", "unxz --keep"},
    {"\x04\x22\x4d\x18", "compressed with lz4", "unlz4"},
    {"version https://git-lfs", "a Git LFS pointer", "git lfs pull --include"},
};

static bool has_suffix(const char *name, const char *suffix) {
    size_t size = strlen(name);
    return size >= strlen(suffix) && strcmp(name + size - strlen(suffix), suffix) == 0;
}

static void advise(const char *name, const char *what, const char *command,
                   struct gp_error *error) {
    char *word = gp_shell_word(name);
    gp_fail(error, "%s is %s; first run: %s %s", name, what, command, word);
    free(word);
}

static void explain_unknown(struct gp_source *source, struct gp_chars head,
                            struct gp_error *error) {
    const size_t tar_magic_offset = 257;
    const char *name = source->name;
    if (!head.size) {
        gp_fail(error, "%s is %s", name,
                gp_stream_is_cut(source->stream) ? "cut short before any of its data" : "empty");
        return;
    }
    source->is_other_file = true;
    // Its header has changed between versions, so here alone the name counts too.
    bool is_report = has_suffix(name, ".nsys-rep") || has_suffix(name, ".qdrep");
    for (size_t i = 0; i < GP_COUNT_OF(lookalikes); i++) {
        if (is_report || gp_begins_with(head, lookalikes[i].magic)) {
            advise(name, lookalikes[i].what, lookalikes[i].command, error);
            return;
        }
    }
    if (head.size > tar_magic_offset + strlen("ustar") &&
        memcmp(head.bytes + tar_magic_offset, "ustar", strlen("ustar")) == 0) {
        advise(name, "a tar archive", "tar -xf", error);
        return;
    }
    if (has_suffix(name, ".pftrace") || has_suffix(name, ".perfetto-trace")) {
        advise(name, "Perfetto's protobuf", "traceconv json", error);
        return;
    }
    int shown = 1; // A line break, if it is first, is shown as its code.
    while (shown < EXCERPT_SIZE && (size_t)shown < head.size && head.bytes[shown] &&
           head.bytes[shown] != '\n') {
        shown++;
    }
    gp_fail(error,
            "%s is not a trace: it begins '%.*s', unlike a gpuperf trace, Chrome JSON (as "
            "torch.profiler writes) or an Nsight Systems SQLite export",
            name, shown, head.bytes);
}

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

bool gp_fail_temporary(struct gp_error *error, const char *cause) {
    return gp_fail(error, "cannot write a temporary file in %s: %s; set TMPDIR to another folder",
                   temporary_folder(), cause);
}

int gp_temporary_file(struct gp_error *error) {
    char *path = gp_format("%s/gpuperf-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        gp_fail_temporary(error, strerror(errno));
    } else {
        unlink(path);
    }
    free(path);
    return fd;
}

static bool write_all(int fd, struct gp_chars block, struct gp_error *error) {
    for (size_t done = 0; done < block.size;) {
        ssize_t count = write(fd, block.bytes + done, block.size - done);
        if (count < 0 && errno != EINTR) {
            return gp_fail_temporary(error, strerror(errno));
        }
        done += GP_MAX(count, 0);
    }
    return true;
}

static int duplicate(const struct gp_source *source, struct gp_error *error) {
    int fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) {
        gp_fail(error, "cannot open %s: %s", source->name, strerror(errno));
    }
    return fd;
}

int gp_source_as_file(struct gp_source *source, struct gp_error *error) {
    if (gp_stream_is_plain(source->stream)) {
        return duplicate(source, error);
    }
    int fd = gp_temporary_file(error);
    if (fd < 0) {
        return -1;
    }
    struct gp_chars block;
    do {
        block = gp_stream_read(source->stream);
    } while (block.size && write_all(fd, block, error));
    if (block.size || !gp_stream_check(source->stream, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool run_importer(const struct importer *importer, struct gp_source *source, int fd,
                         struct gp_error *error) {
    struct gp_error cause;
    struct gp_writer *writer = gp_writer_create(fd, 0, &cause);
    if (!writer) {
        return gp_fail_temporary(error, cause.message);
    }
    struct gp_builder builder = gp_builder_start(writer, source->name);
    bool is_imported = importer->import(source, &builder, error);
    if (builder.refusal) {
        is_imported = gp_fail(
            error, "cannot import %s%s%s: %s", source->name, builder.position ? ", at event " : "",
            builder.position ? gp_show_count(builder.position).text : "", builder.refusal);
    }
    if (is_imported) {
        gp_builder_finish(&builder);
        is_imported = gp_writer_finish(writer, &cause) || gp_fail_temporary(error, cause.message);
    }
    gp_builder_free(&builder);
    gp_writer_free(writer);
    return is_imported;
}

static int convert(struct gp_source *source, struct gp_error *error) {
    struct gp_chars head = gp_stream_head(source->stream);
    if (gp_begins_with(head, NATIVE_MAGIC)) {
        return gp_source_as_file(source, error);
    }
    for (size_t i = 0; i < GP_COUNT_OF(importers); i++) {
        if (importers[i].recognise(head)) {
            source->is_converted = true;
            int fd = gp_temporary_file(error);
            if (fd >= 0 && !run_importer(&importers[i], source, fd, error)) {
                close(fd);
                return -1;
            }
            return fd;
        }
    }
    if (gp_stream_check(source->stream, error)) {
        explain_unknown(source, head, error);
    }
    return -1;
}

int gp_source_as_trace(struct gp_source *source, struct gp_error *error) {
    if (gp_is_trace(source->fd)) {
        return duplicate(source, error);
    }
    source->stream = gp_stream_open(source->fd, source->name);
    int fd = convert(source, error);
    gp_stream_close(source->stream);
    source->stream = NULL;
    return fd;
}
