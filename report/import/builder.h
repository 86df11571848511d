// What every importer shares: it numbers the processes, threads, devices and streams that a file
// mentions, keeps memory bounded, and counts what is left out.
#ifndef GPUPERF_IMPORT_BUILDER_H
#define GPUPERF_IMPORT_BUILDER_H

#include "gpuperf/map.h"
#include "gpuperf/writer.h"
#include "stream.h"

// Texts stay in memory, here and in every reader, so each use has an allowance of its own.
enum gp_pool {
    GP_POOL_NAMES,
    GP_POOL_RANGE_NAMES,
    GP_POOL_KERNEL_ARGUMENTS,
    GP_POOL_RANGE_ARGUMENTS,
    GP_POOL_COUNT,
};

enum gp_omission {
    GP_OMIT_NAME,
    GP_OMIT_ARGUMENTS,
    GP_OMIT_SHAPE,
    GP_OMIT_TIME,
    GP_OMIT_NOT_EVENT,
    GP_OMIT_PHASE,
    GP_OMIT_LONE_END,
    GP_OMIT_OPEN_SPAN,
    GP_OMIT_COUNT,
};

struct gp_known_thread {
    int64_t process;
    int64_t tid;
};

struct gp_builder {
    struct gp_writer *writer;
    const char *name; // Of the file, for messages.

    // For the importer to fill in, at any time before gp_builder_finish.
    struct gp_recording_row recording;
    int64_t epoch_ns; // Nanoseconds since 1970 at the file's time 0.
    int64_t rank;
    int64_t position; // Of the present event, from 1, where that helps to find it. Else 0.

    const char *refusal; // Set once the file passes a limit.

    struct gp_map process_of_pid;
    GP_ARRAY(int64_t) pids; // By process.
    struct gp_map thread_ids;
    GP_ARRAY(struct gp_known_thread) threads;
    struct gp_map device_ids;
    GP_ARRAY(int64_t) ordinals; // By device.
    struct gp_map stream_ids;
    GP_ARRAY(struct gp_stream_row) streams;
    int64_t shape_count;

    struct gp_map descriptions; // To positions in the next two.
    GP_ARRAY(struct gp_process_row) process_descriptions;
    GP_ARRAY(struct gp_device_row) device_descriptions;
    struct gp_map thread_names;
    GP_ARRAY(struct gp_property_row) properties;

    struct gp_map demangled;
    size_t pool_bytes[GP_POOL_COUNT];
    int64_t omitted[GP_OMIT_COUNT];
    int64_t first_omitted[GP_OMIT_COUNT];
    unsigned admissions; // A bit for each kind that gp_heed_log has passed on.
};

struct gp_builder gp_builder_start(struct gp_writer *writer, const char *name);
// Writes the recording, the descriptions and the notices.
void gp_builder_finish(struct gp_builder *builder);
void gp_builder_free(struct gp_builder *builder);

// A map key for a few values: GP_KEY(process, tid).
#define GP_KEY(...) gp_hash((int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))
int64_t gp_hash(const void *bytes, size_t size);

static inline struct gp_chars gp_chars_of(const char *text) {
    return (struct gp_chars){text, text ? strlen(text) : 0};
}

static inline int64_t gp_known_or(int64_t value, int64_t fallback) {
    return value != GP_NULL ? value : fallback;
}

// A text's id. GP_NULL if `text.bytes` is NULL, or if the text is new and the pool is spent.
int64_t gp_pooled_text(struct gp_builder *builder, enum gp_pool pool, struct gp_chars text);
int64_t gp_name(struct gp_builder *builder, const char *name);
int64_t gp_kernel_name(struct gp_builder *builder, struct gp_chars symbol);
// Drops a suffix such as _v7000 or _ptsz.
int64_t gp_api_name(struct gp_builder *builder, struct gp_chars name);

// Stands for a pid or tid that is a word, not a number.
int64_t gp_label(struct gp_builder *builder, struct gp_chars word);

// Each defines the thing on first use. Any argument but `process` may be GP_NULL.
int64_t gp_process_of(struct gp_builder *builder, int64_t pid);
int64_t gp_thread_of(struct gp_builder *builder, int64_t process, int64_t tid);
int64_t gp_device_of(struct gp_builder *builder, int64_t ordinal);
int64_t gp_stream_of(struct gp_builder *builder, int64_t process, int64_t ordinal, int64_t context,
                     int64_t number);
int64_t gp_shape_of(struct gp_builder *builder, struct gp_shape_row shape);

// Gives a pid to the process that has had none.
void gp_identify_process(struct gp_builder *builder, int64_t pid);

// Facts that may come before or after the first use, and that define nothing by themselves. A row
// is good until the next call. A device's uuid counts only before its first use.
struct gp_process_row *gp_describe_process(struct gp_builder *builder, int64_t pid);
struct gp_device_row *gp_describe_device(struct gp_builder *builder, int64_t ordinal);
void gp_name_thread(struct gp_builder *builder, int64_t pid, int64_t tid, int64_t name);
void gp_add_property(struct gp_builder *builder, struct gp_chars name, struct gp_chars value);

// Checks a start and a duration, sets what is out of range to GP_NULL, and makes the recording
// cover them.
void gp_admit_times(struct gp_builder *builder, int64_t *start, int64_t *duration);

// Writes a kernel, copy or set. `work` holds the fields that they share, which are a graph's.
#define gp_write_as(builder, process, work, row)                  \
    gp_writer_add((builder)->writer, GP_KIND_OF(*(row)), process, \
                  memcpy(row, work, sizeof(struct gp_graph_row)))

void gp_omit(struct gp_builder *builder, enum gp_omission omission);
void gp_note_omissions(struct gp_builder *builder);
// Passes on a line of the profiler's own log if it admits that events are missing.
void gp_heed_log(struct gp_builder *builder, struct gp_chars line);
// The message is put after the file's name.
__attribute__((format(printf, 4, 5))) void gp_add_notice(struct gp_builder *builder,
                                                         const char *topic, bool is_partial,
                                                         const char *format, ...);

#endif
