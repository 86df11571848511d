// Reads one chunk of streamed rows, decoding only the columns that are asked for.
#include <fcntl.h>
#include <unistd.h>

#include "reader.h"

struct gp_batch {
    const struct gp_trace *trace;
    const struct gp_chunk *chunk;
    struct gp_open_chunk open;
    struct gp_codec codec;
    GP_ARRAY(int64_t) columns[GP_MOST_FIELDS];
    const int64_t *decoded[GP_MOST_FIELDS];
};

struct gp_batch *gp_batch_create(const struct gp_trace *trace) {
    struct gp_batch *batch = gp_allocate(1, sizeof *batch);
    batch->trace = trace;
    return batch;
}

void gp_batch_free(struct gp_batch *batch) {
    if (!batch) {
        return;
    }
    for (int field = 0; field < GP_MOST_FIELDS; field++) {
        free(batch->columns[field].items);
    }
    gp_codec_free(&batch->codec);
    free(batch->open.body.bytes);
    free(batch);
}

static bool read_chunk(struct gp_open_chunk *open_chunk, const struct gp_file *file,
                       const struct gp_chunk_row *entry) {
    int fd = file->fd >= 0 ? file->fd : open(file->name, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && gp_chunk_open_listed(open_chunk, fd, entry, file->directory.seed);
    if (fd != file->fd) {
        close(fd);
    }
    return is_read;
}

bool gp_batch_load(struct gp_batch *batch, const struct gp_chunk *chunk) {
    if (batch->chunk == chunk) {
        return true;
    }
    const struct gp_file *file = &batch->trace->files.items[chunk->file];
    const struct gp_chunk_row *entry = gp_directory_find(&file->directory, chunk->offset);
    memset(batch->decoded, 0, sizeof batch->decoded);
    batch->chunk = NULL;
    if (!read_chunk(&batch->open, file, entry)) {
        atomic_store(&batch->trace->is_damaged[chunk->number], true);
        return false;
    }
    batch->chunk = chunk;
    return true;
}

const struct gp_chunk *gp_batch_chunk(const struct gp_batch *batch) {
    return batch->chunk;
}

bool gp_batch_has(const struct gp_batch *batch, int field) {
    return field >= 0 && batch->open.frames[field];
}

// Readers rely on the order of starts, and on the header's bounds for them.
GP_VECTORISED static bool starts_are_sound(const struct gp_chunk *chunk, const int64_t *starts) {
    int64_t is_disordered = 0;
    for (size_t row = 1; row < chunk->rows; row++) {
        is_disordered |= starts[row] < starts[row - 1];
    }
    size_t first = 0;
    while (first + 1 < chunk->rows && starts[first] == GP_NULL) {
        first++;
    }
    return !is_disordered && starts[first] == chunk->first_ns &&
           starts[chunk->rows - 1] <= chunk->last_ns;
}

// Joins find a chunk by the header's bounds for its correlation ids.
static bool correlations_are_sound(const struct gp_chunk *chunk, const int64_t *ids) {
    uint64_t width = (uint64_t)chunk->most_correlation - chunk->least_correlation;
    bool any_is_outside = false;
    for (size_t row = 0; row < chunk->rows; row++) {
        any_is_outside |=
            (ids[row] != GP_NULL) & ((uint64_t)ids[row] - chunk->least_correlation > width);
    }
    return !any_is_outside;
}

static const struct gp_file *file_of(const struct gp_batch *batch) {
    return &batch->trace->files.items[batch->chunk->file];
}

// Ends move as starts do, so that what nested or abutted still does.
static void apply_drift(struct gp_batch *batch, enum gp_role role, int64_t *times) {
    int field =
        role == GP_ROLE_START ? gp_field_with_role(batch->chunk->kind, GP_ROLE_DURATION) : -1;
    bool has_ends = gp_batch_has(batch, field) && batch->decoded[field] != batch->trace->nulls;
    int64_t *durations = has_ends ? batch->columns[field].items : NULL;
    for (size_t row = 0; row < batch->chunk->rows; row++) {
        int64_t start = gp_drifted(file_of(batch), times[row]);
        if (durations && start != GP_NULL && durations[row] != GP_NULL) {
            int64_t end = gp_drifted(file_of(batch), times[row] + durations[row]);
            durations[row] = end == GP_NULL ? GP_NULL : end - start;
        }
        times[row] = start;
    }
}

static bool decode_into(struct gp_batch *batch, int field, int64_t *values) {
    const struct gp_chunk *chunk = batch->chunk;
    const struct gp_field *info = &gp_kinds[chunk->kind].fields[field];
    const int64_t *durations = NULL;
    if (batch->open.columns[field].encoding == GP_ENCODING_GAP) {
        if (info->role != GP_ROLE_START) {
            return false;
        }
        int duration = gp_field_with_role(chunk->kind, GP_ROLE_DURATION);
        durations = gp_batch_column(batch, duration);
        if (gp_batch_has(batch, duration) && durations == batch->trace->nulls) {
            return false; // Without the durations, every start but the first would be wrong.
        }
    }
    if (!gp_chunk_decode(&batch->open, &batch->codec, field, durations, values, NULL)) {
        return false;
    }
    gp_translate(file_of(batch), info->type, values, chunk->rows);
    if (info->type == GP_TYPE_TIME && file_of(batch)->drifts) {
        apply_drift(batch, info->role, values);
    }
    if (info->role == GP_ROLE_CORRELATION) {
        return correlations_are_sound(chunk, values);
    }
    return info->role != GP_ROLE_START || starts_are_sound(chunk, values);
}

static const int64_t *decode(struct gp_batch *batch, int field) {
    int64_t *values = GP_RESERVE(batch->columns[field], batch->chunk->rows);
    if (decode_into(batch, field, values)) {
        return values;
    }
    // The checksum held, so the writer was at fault. Unknown is better than wrong.
    atomic_store(&batch->trace->is_damaged[batch->chunk->number], true);
    return batch->trace->nulls;
}

// Under drift, durations are not final until the starts have been decoded too.
static void decode_spans(struct gp_batch *batch) {
    static const enum gp_role roles[] = {GP_ROLE_DURATION, GP_ROLE_START};
    for (size_t i = 0; i < GP_COUNT_OF(roles); i++) {
        int field = gp_field_with_role(batch->chunk->kind, roles[i]);
        if (gp_batch_has(batch, field) && !batch->decoded[field]) {
            batch->decoded[field] = decode(batch, field);
        }
    }
}

const int64_t *gp_batch_column(struct gp_batch *batch, int field) {
    if (!gp_batch_has(batch, field)) {
        return batch->trace->nulls;
    }
    if (!batch->decoded[field] && file_of(batch)->drifts) {
        decode_spans(batch);
    }
    if (!batch->decoded[field]) {
        batch->decoded[field] = decode(batch, field);
    }
    return batch->decoded[field];
}

const int64_t *gp_batch_role(struct gp_batch *batch, enum gp_role role) {
    return gp_batch_column(batch, gp_field_with_role(batch->chunk->kind, role));
}

void gp_batch_row(struct gp_batch *batch, size_t row, void *out) {
    int64_t *fields = out;
    for (int field = 0; field < gp_kinds[batch->chunk->kind].field_count; field++) {
        fields[field] = gp_batch_column(batch, field)[row];
    }
}
