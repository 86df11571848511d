// Builds a chunk from rows, and opens one into columns.
#include "chunk.h"

#include <errno.h>
#include <unistd.h>

#include "gpuperf/sort.h"

static int64_t *column_of(const struct gp_chunk_builder *builder, int field) {
    return field < 0 ? NULL : builder->columns + (size_t)field * GP_CHUNK_ROWS;
}

// Readers make the same values null. Doing it here keeps the order of rows and the header's bounds
// true, and the gaps that starts are stored as.
static int64_t possible_time(int64_t ns) {
    return ns > -GP_TIME_LIMIT && ns < GP_TIME_LIMIT ? ns : GP_NULL;
}

static int64_t possible_duration(int64_t ns) {
    return (uint64_t)ns < GP_DURATION_LIMIT ? ns : GP_NULL;
}

static void sort_into_columns(struct gp_chunk_builder *builder,
                              const struct gp_chunk_input *input) {
    size_t width = gp_kinds[input->kind].field_count;
    int start = gp_is_streamed(input->kind) ? gp_field_with_role(input->kind, GP_ROLE_START) : -1;
    for (size_t row = 0; row < input->row_count; row++) {
        int64_t key = start < 0 ? 0 : possible_time(input->rows[row * width + start]);
        builder->order[row] = (struct gp_sort_item){.key = key, .position = row};
    }
    gp_sort_by_key(builder->order, builder->order + GP_CHUNK_ROWS, input->row_count);
    for (size_t field = 0; field < width; field++) {
        int64_t *column = column_of(builder, (int)field);
        for (size_t row = 0; row < input->row_count; row++) {
            column[row] = input->rows[builder->order[row].position * width + field];
        }
    }
}

static void forget_impossible_times(struct gp_chunk_builder *builder,
                                    const struct gp_chunk_input *input) {
    int64_t *starts = column_of(builder, gp_field_with_role(input->kind, GP_ROLE_START));
    int64_t *durations = column_of(builder, gp_field_with_role(input->kind, GP_ROLE_DURATION));
    for (size_t row = 0; starts && row < input->row_count; row++) {
        starts[row] = possible_time(starts[row]);
        if (durations) {
            int64_t duration = possible_duration(durations[row]);
            bool ends_too_late = duration != GP_NULL && starts[row] + duration >= GP_TIME_LIMIT;
            durations[row] = ends_too_late ? GP_NULL : duration;
        }
    }
}

static void widen(int64_t *least, int64_t *most, int64_t from, int64_t to) {
    *least = *least == GP_NULL ? from : GP_MIN(*least, from);
    *most = GP_MAX(*most, to);
}

static struct gp_chunk_row summarise(const struct gp_chunk_builder *builder,
                                     const struct gp_chunk_input *input) {
    enum gp_kind kind = input->kind;
    const int64_t *starts = column_of(builder, gp_field_with_role(kind, GP_ROLE_START));
    const int64_t *durations = column_of(builder, gp_field_with_role(kind, GP_ROLE_DURATION));
    const int64_t *ids = column_of(builder, gp_field_with_role(kind, GP_ROLE_CORRELATION));
    struct gp_chunk_row summary = GP_ROW(chunk, .kind = kind, .process = input->process,
                                         .rows = (int64_t)input->row_count, .untimed = 0);
    for (size_t row = 0; starts && row < input->row_count; row++) {
        int64_t duration = durations ? durations[row] : 0;
        summary.untimed += starts[row] == GP_NULL || duration == GP_NULL;
        if (starts[row] != GP_NULL) {
            uint64_t end = (uint64_t)starts[row] + GP_MAX(duration, 0);
            widen(&summary.first, &summary.last, starts[row], (int64_t)end);
        }
    }
    for (size_t row = 0; ids && row < input->row_count; row++) {
        if (ids[row] != GP_NULL) {
            widen(&summary.least_correlation, &summary.most_correlation, ids[row], ids[row]);
        }
    }
    return summary;
}

struct gp_chunk_row gp_chunk_build(struct gp_chunk_builder *builder,
                                   const struct gp_chunk_input *input) {
    if (!builder->columns) {
        builder->order = gp_allocate(2 * GP_CHUNK_ROWS, sizeof *builder->order);
        builder->columns = gp_allocate(GP_MOST_FIELDS * GP_CHUNK_ROWS, sizeof *builder->columns);
    }
    sort_into_columns(builder, input);
    forget_impossible_times(builder, input);
    struct gp_chunk_header header = {.summary = summarise(builder, input)};
    if (builder->standing != GP_STANDING_OWN && gp_is_streamed(input->kind)) {
        header.summary.standing = builder->standing;
    }

    builder->frames.size = 0;
    builder->bytes.size = 0;
    gp_buffer_extend(&builder->bytes, GP_CHUNK_HEADER_SIZE);
    const struct gp_kind_info *kind = &gp_kinds[input->kind];
    for (int field = 0; field < kind->field_count; field++) {
        struct gp_column_values values = {
            .values = column_of(builder, field),
            .rows = input->row_count,
            .durations = column_of(builder, gp_field_with_role(input->kind, GP_ROLE_DURATION)),
            .blobs = kind->fields[field].type == GP_TYPE_BLOB ? input->blobs : NULL,
        };
        struct gp_column column = {.field_id = kind->fields[field].id,
                                   .encoding = kind->fields[field].encoding};
        if (gp_encode_column(&builder->codec, &values, &column, &builder->frames)) {
            gp_put_column_entry(gp_buffer_extend(&builder->bytes, GP_COLUMN_ENTRY_SIZE), &column);
            header.column_count++;
        }
    }
    gp_buffer_append(&builder->bytes, builder->frames.bytes, builder->frames.size);

    header.body_size = builder->bytes.size - GP_CHUNK_HEADER_SIZE;
    header.body_checksum =
        gp_checksum(builder->bytes.bytes + GP_CHUNK_HEADER_SIZE, header.body_size, builder->seed);
    gp_put_chunk_header(builder->bytes.bytes, &header, builder->seed);
    return header.summary;
}

void gp_chunk_builder_free(struct gp_chunk_builder *builder) {
    gp_codec_free(&builder->codec);
    free(builder->order);
    free(builder->columns);
    free(builder->frames.bytes);
    free(builder->bytes.bytes);
}

bool gp_read_at(int fd, void *bytes, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (count > 0) {
            done += count;
        } else if (count == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

// Finds each known field's frame. Fields from a later version are stepped over.
static bool locate_columns(struct gp_open_chunk *chunk) {
    memset(chunk->frames, 0, sizeof chunk->frames);
    size_t at = (size_t)chunk->header.column_count * GP_COLUMN_ENTRY_SIZE;
    for (size_t i = 0; i < chunk->header.column_count; i++) {
        struct gp_column column = gp_get_column_entry(chunk->body.bytes + i * GP_COLUMN_ENTRY_SIZE);
        if (column.frame_size > chunk->body.size - at) {
            return false;
        }
        int field = gp_field_with_id(chunk->header.summary.kind, column.field_id);
        if (field >= 0) {
            if (chunk->frames[field]) {
                return false;
            }
            chunk->columns[field] = column;
            chunk->frames[field] = chunk->body.bytes + at;
        }
        at += column.frame_size;
    }
    return true;
}

bool gp_chunk_open(struct gp_open_chunk *chunk, int fd, int64_t offset, uint64_t seed) {
    unsigned char bytes[GP_CHUNK_HEADER_SIZE];
    if (!gp_read_at(fd, bytes, sizeof bytes, offset) ||
        !gp_get_chunk_header(bytes, &chunk->header, seed) ||
        chunk->header.summary.kind >= GP_KIND_COUNT) {
        return false;
    }
    chunk->header.summary.offset = offset;
    size_t size = chunk->header.body_size;
    chunk->body.size = 0;
    unsigned char *body = gp_buffer_extend(&chunk->body, size);
    return gp_read_at(fd, body, size, offset + GP_CHUNK_HEADER_SIZE) &&
           gp_checksum(body, size, seed) == chunk->header.body_checksum && locate_columns(chunk);
}

bool gp_chunk_open_listed(struct gp_open_chunk *chunk, int fd, const struct gp_chunk_row *entry,
                          uint64_t seed) {
    return gp_chunk_open(chunk, fd, entry->offset, seed) &&
           memcmp(&chunk->header.summary, entry, sizeof *entry) == 0;
}

void gp_chunk_open_built(struct gp_open_chunk *chunk, const unsigned char *bytes, uint64_t seed) {
    gp_get_chunk_header(bytes, &chunk->header, seed);
    chunk->body.size = 0;
    gp_buffer_append(&chunk->body, bytes + GP_CHUNK_HEADER_SIZE, chunk->header.body_size);
    locate_columns(chunk);
}

bool gp_chunk_decode(const struct gp_open_chunk *chunk, struct gp_codec *codec, int field,
                     const int64_t *durations, int64_t *values, struct gp_buffer *blobs) {
    size_t rows = chunk->header.summary.rows;
    if (chunk->frames[field]) {
        return gp_decode_column(codec, &chunk->columns[field], chunk->frames[field], rows,
                                durations, values, blobs);
    }
    for (size_t row = 0; row < rows; row++) {
        values[row] = GP_NULL;
    }
    return true;
}

int64_t *gp_chunk_decode_rows(const struct gp_open_chunk *chunk, struct gp_codec *codec,
                              struct gp_buffer *blobs) {
    const struct gp_kind_info *kind = &gp_kinds[chunk->header.summary.kind];
    size_t count = chunk->header.summary.rows;
    int64_t *rows = gp_allocate(count * kind->field_count, sizeof *rows);
    int64_t *column = gp_allocate(count, sizeof *column);
    int64_t *durations = gp_allocate(count, sizeof *durations);
    int duration = gp_field_with_role(chunk->header.summary.kind, GP_ROLE_DURATION);
    bool ok = duration < 0 || gp_chunk_decode(chunk, codec, duration, NULL, durations, NULL);
    for (int field = 0; ok && field < kind->field_count; field++) {
        bool is_blob = kind->fields[field].type == GP_TYPE_BLOB;
        ok = gp_chunk_decode(chunk, codec, field, durations, column, is_blob ? blobs : NULL);
        for (size_t row = 0; row < count; row++) {
            rows[row * kind->field_count + field] = column[row];
        }
    }
    free(column);
    free(durations);
    if (!ok) {
        free(rows);
        return NULL;
    }
    return rows;
}
