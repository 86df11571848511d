// Turns a column of integers into byte planes in one zstd frame, and back.
#ifndef GPUPERF_FORMAT_CODEC_H
#define GPUPERF_FORMAT_CODEC_H

#include <zstd.h>

#include "gpuperf/memory.h"
#include "gpuperf/schema.h"

// The most bytes that a chunk's blobs may add up to.
#define GP_MOST_BLOB_BYTES (2 * (size_t)GP_LONGEST_STRING)

// All that is needed, beside its frame, to decode a column.
struct gp_column {
    int field_id;
    enum gp_encoding encoding;
    int planes;     // 0 to 8. With none, and no nulls or blobs, there is no frame.
    bool has_nulls; // A plane of flags comes before the others.
    bool has_blobs; // The blobs come after the planes.
    int64_t base;
    uint32_t frame_size;
};

// Scratch space for one thread. All zeros is ready for use.
struct gp_codec {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    uint64_t *residuals;
    struct gp_buffer planes;
};

struct gp_column_values {
    const int64_t *values;
    size_t rows;                   // At most GP_CHUNK_ROWS.
    const int64_t *durations;      // For GP_ENCODING_GAP.
    const struct gp_buffer *blobs; // For a blob column, whose values are their lengths.
};

// Appends the frame to `out` and fills in `column`, whose encoding the caller has set. Returns
// false, having appended nothing, if every value is null.
bool gp_encode_column(struct gp_codec *codec, const struct gp_column_values *input,
                      struct gp_column *column, struct gp_buffer *out);

// Returns false if the frame does not fit the description. `durations` is for GP_ENCODING_GAP.
// The column's blobs, if it has any, replace the content of `blobs`.
bool gp_decode_column(struct gp_codec *codec, const struct gp_column *column,
                      const unsigned char *frame, size_t rows, const int64_t *durations,
                      int64_t *values, struct gp_buffer *blobs);

void gp_codec_free(struct gp_codec *codec);

#endif
