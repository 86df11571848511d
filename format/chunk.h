// One chunk: built from rows on the way out, and opened into columns on the way in. Ids and times
// are the file's own here.
#ifndef GPUPERF_FORMAT_CHUNK_H
#define GPUPERF_FORMAT_CHUNK_H

#include "layout.h"

// Scratch space for building chunks. All zeros but the seed is ready for use.
struct gp_chunk_builder {
    uint64_t seed;
    enum gp_standing standing; // Of the streamed rows that it is given.
    struct gp_codec codec;
    struct gp_sort_item *order;
    int64_t *columns;
    struct gp_buffer frames;
    struct gp_buffer bytes; // The chunk that was built last.
};

struct gp_chunk_input {
    enum gp_kind kind;
    int64_t process;
    const int64_t *rows; // One after another.
    size_t row_count;    // 1 to GP_CHUNK_ROWS.
    const struct gp_buffer *blobs;
};

// Sorts the rows by start, if they belong to a process, and encodes them into builder->bytes.
struct gp_chunk_row gp_chunk_build(struct gp_chunk_builder *builder,
                                   const struct gp_chunk_input *input);
void gp_chunk_builder_free(struct gp_chunk_builder *builder);

// A chunk that has been read and checked, and whose columns are still compressed. All zeros is
// ready for use.
struct gp_open_chunk {
    struct gp_chunk_header header;
    struct gp_buffer body;
    struct gp_column columns[GP_MOST_FIELDS];
    const unsigned char *frames[GP_MOST_FIELDS]; // NULL for a field that the chunk lacks.
};

// Reads exactly `size` bytes, or fails.
bool gp_read_at(int fd, void *bytes, size_t size, int64_t offset);

// Returns false if there is no whole, undamaged chunk of a known kind at `offset`.
bool gp_chunk_open(struct gp_open_chunk *chunk, int fd, int64_t offset, uint64_t seed);
// Likewise, and also if the chunk is not the one that the directory's entry describes.
bool gp_chunk_open_listed(struct gp_open_chunk *chunk, int fd, const struct gp_chunk_row *entry,
                          uint64_t seed);

// Opens a chunk that this process built.
void gp_chunk_open_built(struct gp_open_chunk *chunk, const unsigned char *bytes, uint64_t seed);

// Decodes the field at that position; one that the chunk lacks is all null. `durations` is the
// decoded duration column, which the start column needs. Returns false if the column is malformed.
bool gp_chunk_decode(const struct gp_open_chunk *chunk, struct gp_codec *codec, int field,
                     const int64_t *durations, int64_t *values, struct gp_buffer *blobs);

// Decodes every field into `rows`, one row after another. The caller frees the result, which is
// NULL if a column is malformed.
int64_t *gp_chunk_decode_rows(const struct gp_open_chunk *chunk, struct gp_codec *codec,
                              struct gp_buffer *blobs);

#endif
