// Merges the definitions and notes of each file into the trace's one set of ids and one clock.
#include "reader.h"

// A lost chunk leaves a hole in the ids; a larger jump than this is nonsense.
#define LARGEST_ID_JUMP (64 * GP_CHUNK_ROWS)
// Definitions compress well, but not without end.
#define MEMORY_ALLOWANCE (INT64_C(128) << 20)
#define MEMORY_PER_FILE_BYTE 512
#define MEMORY_PER_ROW 128

struct loader {
    struct gp_trace *trace;
    struct gp_file *file;
    struct gp_open_chunk chunk;
    struct gp_codec codec;
    struct gp_buffer blobs;
    int64_t memory_left;
    bool has_clock;
    int64_t earlier[GP_KIND_COUNT]; // How many notes or definitions the files before this one had.
};

static int64_t translate_time(int64_t time, int64_t offset_ns) {
    // With no branch, so that a column's loop can be vectorised.
    int64_t shifted = (int64_t)((uint64_t)time + (uint64_t)offset_ns);
    int64_t overflow = (time ^ shifted) & (offset_ns ^ shifted);
    int64_t is_bad = (time == GP_NULL) | (overflow < 0) | (shifted <= -GP_TIME_LIMIT) |
                     (shifted >= GP_TIME_LIMIT);
    return is_bad ? GP_NULL : shifted;
}

GP_VECTORISED void gp_translate(const struct gp_file *file, enum gp_type type, int64_t *values,
                                size_t count) {
    if (gp_is_reference(type)) {
        const int64_t *ids = file->ids[gp_types[type].refers_to].items;
        uint64_t id_count = file->ids[gp_types[type].refers_to].count;
        for (size_t i = 0; i < count; i++) {
            values[i] = (uint64_t)values[i] < id_count ? ids[values[i]] : GP_NULL;
        }
    } else if (type == GP_TYPE_TIME) {
        int64_t offset_ns = file->clock_offset_ns;
        for (size_t i = 0; i < count; i++) {
            values[i] = translate_time(values[i], offset_ns);
        }
    } else if (type == GP_TYPE_DURATION || type == GP_TYPE_BYTES) {
        for (size_t i = 0; i < count; i++) {
            values[i] = (uint64_t)values[i] < GP_DURATION_LIMIT ? values[i] : GP_NULL;
        }
    }
}

int64_t gp_drifted(const struct gp_file *file, int64_t ns) {
    if (!file->drifts || ns == GP_NULL) {
        return ns;
    }
    double since_pivot_ns = (double)(ns - file->correction.pivot_ns);
    return translate_time(ns, (int64_t)(file->correction.drift * since_pivot_ns));
}

// Where the trace's id for the file's `id` is kept, or NULL if the id is nonsense.
static int64_t *slot_for(struct loader *loader, enum gp_kind kind, int64_t id) {
    gp_id_table *ids = &loader->file->ids[kind];
    if (id < 0 || (size_t)id > ids->count + LARGEST_ID_JUMP || loader->memory_left < 0) {
        return NULL;
    }
    while (ids->count <= (size_t)id) {
        GP_PUSH(*ids, GP_NULL);
        loader->memory_left -= 2 * (int64_t)sizeof(int64_t);
    }
    return &ids->items[id];
}

static bool add_strings(struct loader *loader, const struct gp_string_row *rows, size_t count) {
    size_t used = 0;
    for (const struct gp_string_row *row = rows; row < rows + count; row++) {
        int64_t *slot = slot_for(loader, GP_STRING, row->id);
        if (!slot || (uint64_t)row->text > loader->blobs.size - used) {
            return false;
        }
        const void *text = row->text ? loader->blobs.bytes + used : (const void *)"";
        *slot = gp_intern(&loader->trace->strings, text, row->text);
        loader->trace->counts[GP_STRING] = loader->trace->strings.entries.count;
        used += row->text;
    }
    return true;
}

static void append_row(struct gp_trace *trace, enum gp_kind kind, const int64_t *row) {
    gp_buffer_append(&trace->rows[kind], row, gp_kinds[kind].field_count * sizeof *row);
    trace->counts[kind]++;
}

// Two files define one thing. Of parts of a recording, the one that saw its end saw the most.
static void complete(enum gp_kind kind, int64_t *known, const int64_t *row) {
    for (int field = 1; field < gp_kinds[kind].field_count; field++) {
        const struct gp_field *info = &gp_kinds[kind].fields[field];
        if (info->role != GP_ROLE_KEY && (known[field] == GP_NULL || info->type == GP_TYPE_TIME)) {
            known[field] = GP_MAX(known[field], row[field]);
        }
    }
}

static bool add_definition(struct loader *loader, enum gp_kind kind, int64_t *row) {
    struct gp_trace *trace = loader->trace;
    int64_t *slot = slot_for(loader, kind, row[0]);
    if (!slot) {
        return false;
    }
    bool is_update = *slot != GP_NULL;
    *slot = row[0] = is_update ? *slot : gp_identify(&trace->identities[kind], kind, row);
    if ((size_t)*slot == trace->counts[kind]) {
        append_row(trace, kind, row);
    } else if (is_update && *slot >= loader->earlier[kind]) {
        gp_update_definition(kind, (int64_t *)gp_trace_row(trace, kind, *slot), row);
    } else {
        complete(kind, (int64_t *)gp_trace_row(trace, kind, *slot), row);
    }
    return true;
}

// Each part of a recording repeats the notes that still hold.
static void add_note(struct loader *loader, enum gp_kind kind, const int64_t *row) {
    struct gp_interner *seen = &loader->trace->notes_of_parts[kind];
    size_t size = gp_kinds[kind].field_count * sizeof *row;
    if (!loader->file->ids[GP_PART].count || gp_intern(seen, row, size) >= loader->earlier[kind]) {
        append_row(loader->trace, kind, row);
    }
}

// Whether the recording says which wall-clock time its start was.
static bool is_dated(const struct gp_recording_row *recording) {
    return recording->wall_clock >= 0 && recording->wall_clock < GP_TIME_LIMIT &&
           recording->start > -GP_TIME_LIMIT && recording->start < GP_TIME_LIMIT;
}

// What to add to a file's times to put them on the trace's clock. Files of one boot share a clock
// exactly; others are related only by their wall clocks.
static int64_t find_clock_offset(const struct gp_trace *trace, const struct gp_file *file,
                                 const struct gp_recording_row *own) {
    for (const struct gp_file *other = trace->files.items; other < file; other++) {
        if (file->boot != GP_NULL && other->boot == file->boot) {
            return other->clock_offset_ns;
        }
    }
    for (size_t id = 0; is_dated(own) && id < trace->counts[GP_RECORDING]; id++) {
        const struct gp_recording_row *first = GP_GET(trace, recording, id);
        int64_t offset_ns;
        if (is_dated(first) &&
            !__builtin_sub_overflow(own->wall_clock - own->start, first->wall_clock - first->start,
                                    &offset_ns)) {
            return offset_ns;
        }
    }
    return 0;
}

static void set_clock(struct loader *loader, const struct gp_recording_row *own) {
    struct gp_file *file = loader->file;
    loader->has_clock = true;
    file->boot = own->boot;
    gp_translate(file, GP_TYPE_TEXT, &file->boot, 1);
    if (!file->is_corrected) {
        file->clock_offset_ns = find_clock_offset(loader->trace, file, own);
    }
}

static bool add_rows(struct loader *loader, enum gp_kind kind, int64_t *rows, size_t count) {
    const struct gp_kind_info *info = &gp_kinds[kind];
    if (kind == GP_STRING) {
        return add_strings(loader, (const struct gp_string_row *)rows, count);
    }
    if (kind == GP_RECORDING && !loader->has_clock) {
        set_clock(loader, (const struct gp_recording_row *)rows);
    }
    for (int64_t *row = rows; row < rows + count * info->field_count; row += info->field_count) {
        for (int field = 0; field < info->field_count; field++) {
            gp_translate(loader->file, info->fields[field].type, &row[field], 1);
            if (info->fields[field].type == GP_TYPE_TIME) {
                row[field] = gp_drifted(loader->file, row[field]);
            }
        }
        if (info->class == GP_CLASS_NOTE) {
            add_note(loader, kind, row);
        } else if (!add_definition(loader, kind, row)) {
            return false;
        }
    }
    return true;
}

static void load_chunk(struct loader *loader, const struct gp_chunk_row *entry) {
    struct gp_file *file = loader->file;
    loader->blobs.size = 0;
    bool is_whole = gp_chunk_open_listed(&loader->chunk, file->fd, entry, file->directory.seed);
    int64_t *rows =
        is_whole ? gp_chunk_decode_rows(&loader->chunk, &loader->codec, &loader->blobs) : NULL;
    if (!rows || !add_rows(loader, entry->kind, rows, entry->rows)) {
        file->health.damaged_chunks++;
        file->health.damaged_rows += entry->rows;
    }
    loader->memory_left -= entry->rows * MEMORY_PER_ROW + (int64_t)loader->blobs.size;
    free(rows);
}

bool gp_load_definitions(struct gp_trace *trace, struct gp_file *file, struct gp_error *error) {
    struct loader loader = {
        .trace = trace,
        .file = file,
        .memory_left = MEMORY_ALLOWANCE + MEMORY_PER_FILE_BYTE * file->directory.file_size,
    };
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        bool is_note = gp_kinds[kind].class == GP_CLASS_NOTE;
        loader.earlier[kind] =
            (int64_t)(is_note ? trace->notes_of_parts[kind].entries.count : trace->counts[kind]);
    }
    for (size_t i = 0; i < file->directory.chunks.count && loader.memory_left >= 0; i++) {
        const struct gp_chunk_row *entry = &file->directory.chunks.items[i];
        if (entry->kind < GP_KIND_COUNT && !gp_is_streamed(entry->kind)) {
            load_chunk(&loader, entry);
        }
    }
    free(loader.chunk.body.bytes);
    free(loader.blobs.bytes);
    gp_codec_free(&loader.codec);
    if (loader.memory_left < 0) {
        return gp_fail(error, "%s defines more than a trace of its size can", file->name);
    }
    return true;
}

int64_t gp_file_process(struct gp_trace *trace, struct gp_file *file, struct gp_map *made_up,
                        int64_t process) {
    int64_t known = process;
    gp_translate(file, GP_TYPE_PROCESS, &known, 1);
    if (known != GP_NULL) {
        return known;
    }
    int64_t *id = gp_map_at(made_up, process, GP_NULL);
    if (*id == GP_NULL) {
        *id = trace->identities[GP_PROCESS].count++;
        append_row(trace, GP_PROCESS, (const int64_t *)&GP_ROW(process, .id = *id));
    }
    return *id;
}
