// Gathers rows by kind and process, and hands them to the sink as chunks.
#include "gpuperf/writer.h"

#include <errno.h>
#include <sys/random.h>

#include "gpuperf/clock.h"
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
    struct gp_catalogue catalogue;
    struct gp_buffer waiting_text;
    struct process_rows shared; // Definitions and notes.
    GP_ARRAY(struct process_rows *) processes;
    size_t waiting_bytes;
    int64_t late_text_count; // Texts that were written after the writer became full.
    bool has_explained;      // So was a loss or a notice.
    gp_chunk_listener *listener;
    void *listener_context;
};

static int append(struct gp_writer *writer, const struct gp_chunk_input *input,
                  enum gp_room kept_back) {
    if (writer->sink.fd < 0) {
        return 0;
    }
    struct gp_chunk_row summary = gp_chunk_build(&writer->builder, input);
    return gp_sink_append(&writer->sink, &writer->builder.bytes, summary, kept_back);
}

// Whether rows of the kind tell a reader how the trace ended and what it lacks.
static bool gives_reasons(enum gp_kind kind) {
    return kind == GP_RECORDING || kind == GP_PROCESS || kind == GP_LOSS || kind == GP_NOTICE;
}

// A full writer drops texts, since most were meant for dropped rows. This writes, under new ids,
// the dropped ones that these rows need, and changes the rows to match.
static int append_late_texts(struct gp_writer *writer, enum gp_kind kind, struct waiting *waiting,
                             enum gp_room kept_back) {
    int64_t first_dropped = writer->totals.written[GP_STRING];
    int64_t first_id = first_dropped + writer->late_text_count;
    GP_ARRAY(struct gp_string_row) rows = {0};
    struct gp_buffer texts = {0};
    struct gp_map new_ids = {0};
    int64_t *values = (int64_t *)waiting->rows.bytes;
    size_t width = gp_kinds[kind].field_count;
    bool fits = true;
    for (size_t i = 0; fits && i < waiting->count * width; i++) {
        if (gp_kinds[kind].fields[i % width].type != GP_TYPE_TEXT || values[i] < first_dropped) {
            continue;
        }
        const struct gp_entry *text = gp_catalogue_entry(&writer->catalogue, GP_STRING, values[i]);
        if (!text) {
            values[i] = GP_NULL;
            continue;
        }
        values[i] = *gp_map_at(&new_ids, values[i], first_id + (int64_t)rows.count);
        if (new_ids.count > rows.count) {
            GP_PUSH(rows, GP_ROW(string, .id = values[i], .text = (int64_t)text->size));
            gp_buffer_append(&texts, text->content, text->size);
            fits = rows.count <= GP_CHUNK_ROWS && texts.size <= BLOB_BYTES_PER_CHUNK;
        }
    }
    struct gp_chunk_input input = {GP_STRING, GP_NULL, (int64_t *)rows.items, rows.count, &texts};
    int cause = fits ? 0 : EFBIG;
    if (fits && rows.count) {
        cause = append(writer, &input, kept_back);
    }
    writer->late_text_count += cause ? 0 : (int64_t)rows.count;
    gp_map_free(&new_ids);
    free(texts.bytes);
    free(rows.items);
    return cause;
}

static void tell_listener(const struct gp_writer *writer, const struct gp_written *chunk) {
    if (writer->listener) {
        writer->listener(writer->listener_context, chunk);
    }
}

// Each returns why the rows are not in the file, or 0.
static int write_streamed(struct gp_writer *writer, const struct gp_chunk_input *input) {
    const struct gp_buffer *packed = &writer->builder.bytes;
    int *full_errno = &writer->totals.full_errno;
    struct gp_chunk_row summary = gp_chunk_build(&writer->builder, input);
    if (writer->sink.fd >= 0 && !*full_errno) {
        *full_errno = gp_sink_append(&writer->sink, packed, summary, GP_ROOM_FOR_NOTES);
    }
    tell_listener(writer, &(struct gp_written){summary, input->rows, packed->bytes, packed->size});
    return *full_errno;
}

static int write_shared(struct gp_writer *writer, const struct gp_chunk_input *input,
                        struct waiting *waiting) {
    enum gp_kind kind = input->kind;
    struct gp_written chunk = {.summary = GP_ROW(chunk, .kind = kind), .rows = input->rows};
    chunk.summary.rows = (int64_t)input->row_count;
    tell_listener(writer, &chunk);
    if (!writer->totals.full_errno) {
        writer->totals.full_errno = append(writer, input, GP_ROOM_FOR_NOTES);
    }
    int cause = writer->totals.full_errno;
    if (cause && kind != GP_STRING) {
        enum gp_room kept_back = gives_reasons(kind) ? GP_ROOM_FOR_INDEX : GP_ROOM_FOR_REASONS;
        cause = append_late_texts(writer, kind, waiting, kept_back);
        cause = cause ? cause : append(writer, input, kept_back);
        writer->has_explained |= !cause && (kind == GP_LOSS || kind == GP_NOTICE);
    }
    return cause;
}

static void write_chunk(struct gp_writer *writer, enum gp_kind kind, int64_t process,
                        struct waiting *waiting) {
    if (!waiting->count) {
        return;
    }
    struct gp_writer_totals *totals = &writer->totals;
    struct gp_chunk_input input = {kind, process, (const int64_t *)waiting->rows.bytes,
                                   waiting->count, &writer->waiting_text};
    int cause = gp_is_streamed(kind) ? write_streamed(writer, &input)
                                     : write_shared(writer, &input, waiting);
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

static void add_row(struct gp_writer *writer, enum gp_kind kind, int64_t process, const void *row) {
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

void gp_writer_add(struct gp_writer *writer, enum gp_kind kind, int64_t process, const void *row) {
    if (process == GP_NULL && gp_kinds[kind].class == GP_CLASS_DEFINITION && kind != GP_STRING) {
        gp_catalogue_update(&writer->catalogue, kind, row);
    }
    add_row(writer, kind, process, row);
}

static int64_t define(struct gp_writer *writer, enum gp_kind kind, int64_t *row, bool is_leased) {
    int64_t next_id = writer->catalogue.shelves[kind].next_id;
    size_t size = gp_kinds[kind].field_count * sizeof *row;
    row[0] = gp_catalogue_add(&writer->catalogue, kind, row, size, is_leased);
    if (row[0] == next_id) {
        add_row(writer, kind, GP_NULL, row);
    }
    return row[0];
}

int64_t gp_writer_define(struct gp_writer *writer, enum gp_kind kind, void *row) {
    return define(writer, kind, row, false);
}

int64_t gp_writer_lease(struct gp_writer *writer, enum gp_kind kind, void *row) {
    return define(writer, kind, row, true);
}

static int64_t define_text(struct gp_writer *writer, const char *bytes, size_t size,
                           bool is_leased) {
    size = GP_MIN(size, GP_LONGEST_STRING);
    int64_t next_id = writer->catalogue.shelves[GP_STRING].next_id;
    int64_t id = gp_catalogue_add(&writer->catalogue, GP_STRING, bytes, size, is_leased);
    if (id == next_id) {
        gp_buffer_append(&writer->waiting_text, bytes, size);
        add_row(writer, GP_STRING, GP_NULL, &GP_ROW(string, .id = id, .text = (int64_t)size));
        if (writer->waiting_text.size > BLOB_BYTES_PER_CHUNK) {
            write_definitions(writer);
        }
    }
    return id;
}

int64_t gp_writer_bytes(struct gp_writer *writer, const char *bytes, size_t size) {
    return define_text(writer, bytes, size, false);
}

int64_t gp_writer_lease_bytes(struct gp_writer *writer, const char *bytes, size_t size) {
    return define_text(writer, bytes, size, true);
}

int64_t gp_writer_text(struct gp_writer *writer, const char *text) {
    return text ? gp_writer_bytes(writer, text, strlen(text)) : GP_NULL;
}

int64_t gp_writer_lease_text(struct gp_writer *writer, const char *text) {
    return text ? gp_writer_lease_bytes(writer, text, strlen(text)) : GP_NULL;
}

int64_t gp_writer_find_bytes(const struct gp_writer *writer, const char *bytes, size_t size) {
    return gp_catalogue_find_text(&writer->catalogue, bytes, GP_MIN(size, GP_LONGEST_STRING));
}

void gp_writer_set_standing(struct gp_writer *writer, enum gp_standing standing) {
    if (standing != writer->builder.standing) {
        gp_writer_flush(writer);
        writer->builder.standing = standing;
    }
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
    writer->sink.fd = fd;
    int cause = fd < 0 ? 0 : gp_sink_start(&writer->sink, fd, size_limit, *seed);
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

struct gp_catalogue *gp_writer_catalogue(struct gp_writer *writer) {
    return &writer->catalogue;
}

void gp_writer_listen(struct gp_writer *writer, gp_chunk_listener *listener, void *context) {
    writer->listener = listener;
    writer->listener_context = context;
}

int64_t *gp_writer_unpack(struct gp_writer *writer, const unsigned char *packed) {
    struct gp_open_chunk chunk = {0};
    gp_chunk_open_built(&chunk, packed, writer->builder.seed);
    int64_t *rows = gp_chunk_decode_rows(&chunk, &writer->builder.codec, NULL);
    free(chunk.body.bytes);
    return rows;
}

bool gp_writer_finish(struct gp_writer *writer, struct gp_error *error) {
    gp_writer_flush(writer);
    if (writer->sink.fd < 0) {
        return true;
    }
    bool says_what_it_lacks = !writer->totals.full_errno || writer->has_explained;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        says_what_it_lacks &= !gives_reasons(kind) || !writer->totals.dropped[kind];
    }
    // Any other file gets no trailer, and so never passes for whole.
    int cause = says_what_it_lacks ? gp_sink_finish(&writer->sink, &writer->builder) : 0;
    writer->totals.bytes = writer->sink.size;
    cause = writer->totals.full_errno ? writer->totals.full_errno : cause;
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
    release(&writer->shared);
    free(writer->processes.items);
    free(writer->waiting_text.bytes);
    free(writer->sink.index.items);
    gp_catalogue_free(&writer->catalogue);
    gp_chunk_builder_free(&writer->builder);
    free(writer);
}
