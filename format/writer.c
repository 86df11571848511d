// Gathers rows by kind and process, and hands them to the sink as chunks.
#include "gpuperf/writer.h"

#include <errno.h>
#include <sys/random.h>

#include "gpuperf/clock.h"
#include "identity.h"
#include "sink.h"

// With many processes, chunks get smaller in place of memory growing.
#define MOST_WAITING_BYTES (48 << 20)
#define BLOB_BYTES_PER_CHUNK (1 << 20)

// Rows that are not yet a chunk.
struct waiting {
    struct gp_buffer rows;
    size_t count;
};

struct process_rows {
    struct waiting kinds[GP_KIND_COUNT];
};

struct gp_writer {
    struct gp_sink sink;
    struct gp_chunk_builder builder;
    struct gp_writer_totals totals;
    struct gp_interner strings;
    struct gp_buffer waiting_text;
    struct gp_identities identities[GP_KIND_COUNT];
    struct process_rows shared; // Definitions and notes.
    GP_ARRAY(struct process_rows *) processes;
    size_t waiting_bytes;
};

static void write_chunk(struct gp_writer *writer, enum gp_kind kind, int64_t process,
                        struct waiting *waiting) {
    if (!waiting->count) {
        return;
    }
    struct gp_writer_totals *totals = &writer->totals;
    int cause = totals->full_errno;
    if (!cause || !gp_is_streamed(kind)) {
        struct gp_chunk_input input = {kind, process, (const int64_t *)waiting->rows.bytes,
                                       waiting->count, &writer->waiting_text};
        struct gp_chunk_row summary = gp_chunk_build(&writer->builder, &input);
        cause = gp_sink_append(&writer->sink, &writer->builder.bytes, summary, false);
        totals->full_errno = totals->full_errno ? totals->full_errno : cause;
        if (cause && !gp_is_streamed(kind)) {
            cause = gp_sink_append(&writer->sink, &writer->builder.bytes, summary, true);
        }
    }
    (cause ? totals->dropped : totals->written)[kind] += (int64_t)waiting->count;
    totals->bytes = writer->sink.size;
    writer->waiting_bytes -= waiting->rows.size;
    waiting->rows.size = 0;
    waiting->count = 0;
    if (kind == GP_STRING) {
        writer->waiting_text.size = 0;
    }
}

// Kinds are numbered so that a definition comes before whatever refers to it.
static void write_definitions(struct gp_writer *writer) {
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        if (gp_kinds[kind].class == GP_CLASS_DEFINITION) {
            write_chunk(writer, kind, GP_NULL, &writer->shared.kinds[kind]);
        }
    }
}

static void write_and_release(struct gp_writer *writer, int64_t process,
                              struct process_rows *rows) {
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        write_chunk(writer, kind, process, &rows->kinds[kind]);
        free(rows->kinds[kind].rows.bytes);
        rows->kinds[kind] = (struct waiting){0};
    }
}

void gp_writer_flush(struct gp_writer *writer) {
    write_definitions(writer);
    write_and_release(writer, GP_NULL, &writer->shared);
    for (size_t process = 0; process < writer->processes.count; process++) {
        if (writer->processes.items[process]) {
            write_and_release(writer, (int64_t)process, writer->processes.items[process]);
            free(writer->processes.items[process]);
            writer->processes.items[process] = NULL;
        }
    }
}

static struct process_rows *rows_of(struct gp_writer *writer, int64_t process) {
    if (process == GP_NULL) {
        return &writer->shared;
    }
    while (writer->processes.count <= (size_t)process) {
        GP_PUSH(writer->processes, NULL);
    }
    if (!writer->processes.items[process]) {
        writer->processes.items[process] = gp_allocate(1, sizeof(struct process_rows));
    }
    return writer->processes.items[process];
}

void gp_writer_add(struct gp_writer *writer, enum gp_kind kind, int64_t process, const void *row) {
    struct waiting *waiting = &rows_of(writer, process)->kinds[kind];
    size_t size = gp_kinds[kind].field_count * sizeof(int64_t);
    gp_buffer_append(&waiting->rows, row, size);
    writer->waiting_bytes += size;
    if (++waiting->count == GP_CHUNK_ROWS) {
        write_definitions(writer);
        write_chunk(writer, kind, process, waiting);
    } else if (writer->waiting_bytes > MOST_WAITING_BYTES) {
        gp_writer_flush(writer);
    }
}

int64_t gp_writer_define(struct gp_writer *writer, enum gp_kind kind, void *row) {
    int64_t *fields = row;
    int64_t next_id = writer->identities[kind].count;
    int64_t id = gp_identify(&writer->identities[kind], kind, fields);
    fields[0] = id;
    if (id == next_id) {
        gp_writer_add(writer, kind, GP_NULL, row);
    }
    return id;
}

int64_t gp_writer_bytes(struct gp_writer *writer, const char *bytes, size_t size) {
    size = GP_MIN(size, GP_LONGEST_STRING);
    size_t next_id = writer->strings.entries.count;
    int64_t id = gp_intern(&writer->strings, bytes, size);
    if ((size_t)id == next_id) {
        gp_buffer_append(&writer->waiting_text, bytes, size);
        gp_note(writer, &GP_ROW(string, .id = id, .text = (int64_t)size));
        if (writer->waiting_text.size > BLOB_BYTES_PER_CHUNK) {
            write_definitions(writer);
        }
    }
    return id;
}

int64_t gp_writer_text(struct gp_writer *writer, const char *text) {
    return text ? gp_writer_bytes(writer, text, strlen(text)) : GP_NULL;
}

static void embed_schema(struct gp_writer *writer) {
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        for (int i = 0; i < gp_kinds[kind].field_count; i++) {
            const struct gp_field *field = &gp_kinds[kind].fields[i];
            struct gp_schema_row row = GP_ROW(schema, .kind_id = kind, .field_id = field->id);
            row.kind = gp_writer_text(writer, gp_kinds[kind].name);
            row.field = gp_writer_text(writer, field->name);
            row.type = gp_writer_text(writer, gp_types[field->type].name);
            row.role = gp_writer_text(writer, gp_role_names[field->role]);
            gp_note(writer, &row);
        }
    }
}

struct gp_writer *gp_writer_create(int fd, int64_t size_limit, struct gp_error *error) {
    struct gp_writer *writer = gp_allocate(1, sizeof *writer);
    uint64_t *seed = &writer->builder.seed;
    if (getrandom(seed, sizeof *seed, GRND_NONBLOCK) != sizeof *seed) {
        *seed = gp_clock_ns(CLOCK_REALTIME);
    }
    int cause = gp_sink_start(&writer->sink, fd, size_limit, *seed);
    if (cause) {
        gp_fail(error, "%s", strerror(cause));
        free(writer);
        return NULL;
    }
    embed_schema(writer);
    return writer;
}

const struct gp_writer_totals *gp_writer_totals(const struct gp_writer *writer) {
    return &writer->totals;
}

bool gp_writer_finish(struct gp_writer *writer, struct gp_error *error) {
    gp_writer_flush(writer);
    int64_t dropped_rows = 0;
    int64_t dropped_notes = 0;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        *(gp_is_streamed(kind) ? &dropped_rows : &dropped_notes) += writer->totals.dropped[kind];
    }
    // A file that could not say what it lacks gets no trailer, and so never passes for whole.
    int cause = dropped_notes ? 0 : gp_sink_finish(&writer->sink, &writer->builder);
    writer->totals.bytes = writer->sink.size;
    if (dropped_rows || dropped_notes) {
        cause = writer->totals.full_errno;
    }
    return cause ? gp_fail(error, "%s", strerror(cause)) : true;
}

static void release(struct process_rows *rows) {
    for (int kind = 0; rows && kind < GP_KIND_COUNT; kind++) {
        free(rows->kinds[kind].rows.bytes);
    }
}

void gp_writer_free(struct gp_writer *writer) {
    if (!writer) {
        return;
    }
    for (size_t process = 0; process < writer->processes.count; process++) {
        release(writer->processes.items[process]);
        free(writer->processes.items[process]);
    }
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        gp_identities_free(&writer->identities[kind]);
    }
    release(&writer->shared);
    free(writer->processes.items);
    free(writer->waiting_text.bytes);
    free(writer->sink.index.items);
    gp_interner_free(&writer->strings);
    gp_chunk_builder_free(&writer->builder);
    free(writer);
}
