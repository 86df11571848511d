// The column codec. A value becomes a small residual, and the residuals are split by byte: the
// high planes are nearly constant, and the low ones suit zstd's Huffman stage. All arithmetic is
// unsigned, so that any input wraps and comes back unchanged.
#include "codec.h"

#define COMPRESSION_LEVEL 3
// Shorter matches turn up by chance in timing noise, and cost more than the literals they replace.
#define SHORTEST_MATCH 7

static uint64_t zigzag(uint64_t difference) {
    return (difference << 1) ^ (0 - (difference >> 63));
}

static uint64_t unzigzag(uint64_t residual) {
    return (residual >> 1) ^ (0 - (residual & 1));
}

// How far past a row's value the next is expected.
static uint64_t step_after(const int64_t *durations, size_t row) {
    return durations && durations[row] != GP_NULL ? (uint64_t)durations[row] : 0;
}

// Sets the base and the null flag. Returns false if every value is null.
static bool survey(const struct gp_column_values *input, struct gp_column *column) {
    size_t known = 0;
    for (size_t row = 0; row < input->rows; row++) {
        int64_t value = input->values[row];
        if (value == GP_NULL) {
            continue;
        }
        if (known++ == 0 || (column->encoding == GP_ENCODING_PLAIN && value < column->base)) {
            column->base = value;
        }
    }
    column->has_nulls = known < input->rows;
    return known > 0;
}

// Returns how many planes the residuals need.
static int make_residuals(const struct gp_column_values *input, const struct gp_column *column,
                          uint64_t *residuals) {
    const int64_t *durations = column->encoding == GP_ENCODING_GAP ? input->durations : NULL;
    uint64_t expected = column->base;
    uint64_t bits = 0;
    for (size_t row = 0; row < input->rows; row++) {
        uint64_t value = input->values[row];
        if (input->values[row] == GP_NULL) {
            residuals[row] = 0;
        } else if (column->encoding == GP_ENCODING_PLAIN) {
            residuals[row] = value - expected;
        } else {
            residuals[row] = zigzag(value - expected);
            expected = value + step_after(durations, row);
        }
        bits |= residuals[row];
    }
    return bits ? (71 - __builtin_clzll(bits)) / 8 : 0;
}

// Each piece gets a zstd block, and so a Huffman table, of its own.
static void compress_piece(ZSTD_CCtx *compressor, const void *bytes, size_t size, bool is_last,
                           struct gp_buffer *out) {
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t room = ZSTD_compressBound(size) + ZSTD_CStreamOutSize();
    ZSTD_outBuffer output = {gp_buffer_extend(out, room), room, 0};
    if (ZSTD_compressStream2(compressor, &output, &input, is_last ? ZSTD_e_end : ZSTD_e_flush)) {
        abort(); // With this much room, zstd can fail only for lack of memory.
    }
    out->size -= room - output.pos;
}

static void begin_frame(struct gp_codec *codec, size_t size) {
    if (!codec->compressor) {
        codec->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
    }
    ZSTD_CCtx_setPledgedSrcSize(codec->compressor, size);
}

static void compress_planes(struct gp_codec *codec, const struct gp_column_values *input,
                            const struct gp_column *column, struct gp_buffer *out) {
    size_t rows = input->rows;
    size_t blob_bytes = column->has_blobs ? input->blobs->size : 0;
    begin_frame(codec, rows * (column->planes + column->has_nulls) + blob_bytes);
    codec->planes.size = 0;
    unsigned char *plane = gp_buffer_extend(&codec->planes, rows);
    const uint64_t *residuals = codec->residuals;
    if (column->has_nulls) {
        for (size_t row = 0; row < rows; row++) {
            plane[row] = input->values[row] == GP_NULL;
        }
        compress_piece(codec->compressor, plane, rows, !column->planes && !blob_bytes, out);
    }
    for (int byte = 0; byte < column->planes; byte++) {
        for (size_t row = 0; row < rows; row++) {
            plane[row] = (unsigned char)(residuals[row] >> (8 * byte));
        }
        bool is_last = byte + 1 == column->planes && !blob_bytes;
        compress_piece(codec->compressor, plane, rows, is_last, out);
    }
    if (blob_bytes) {
        compress_piece(codec->compressor, input->blobs->bytes, blob_bytes, true, out);
    }
}

bool gp_encode_column(struct gp_codec *codec, const struct gp_column_values *input,
                      struct gp_column *column, struct gp_buffer *out) {
    if (!survey(input, column)) {
        return false;
    }
    if (!codec->residuals) {
        codec->residuals = gp_allocate(GP_CHUNK_ROWS, sizeof *codec->residuals);
    }
    column->planes = make_residuals(input, column, codec->residuals);
    column->has_blobs = input->blobs && input->blobs->size;
    size_t size_before = out->size;
    if (column->planes || column->has_nulls || column->has_blobs) {
        compress_planes(codec, input, column, out);
    }
    column->frame_size = (uint32_t)(out->size - size_before);
    return true;
}

// Leaves the planes in codec->planes, and the blobs in `blobs`.
static bool decompress(struct gp_codec *codec, const struct gp_column *column,
                       const unsigned char *frame, size_t rows, struct gp_buffer *blobs) {
    size_t plane_bytes = rows * (column->planes + column->has_nulls);
    unsigned long long size = plane_bytes;
    if (column->has_blobs) {
        size = ZSTD_getFrameContentSize(frame, column->frame_size);
        if (!blobs || size < plane_bytes || size - plane_bytes > GP_MOST_BLOB_BYTES) {
            return false;
        }
    }
    codec->planes.size = 0;
    unsigned char *planes = gp_buffer_extend(&codec->planes, size);
    if (size && !codec->decompressor) {
        codec->decompressor = ZSTD_createDCtx();
    }
    if (size &&
        ZSTD_decompressDCtx(codec->decompressor, planes, size, frame, column->frame_size) != size) {
        return false;
    }
    if (blobs) {
        blobs->size = 0;
        gp_buffer_append(blobs, planes + plane_bytes, size - plane_bytes);
    }
    return true;
}

// Inlined for each constant `count`, which lets the compiler vectorise it.
static inline __attribute__((always_inline)) void join_some(const unsigned char *restrict planes,
                                                            int count, size_t rows, uint64_t base,
                                                            uint64_t *restrict out) {
    for (size_t row = 0; row < rows; row++) {
        uint32_t low = 0;
        for (int byte = 0; byte < count; byte++) {
            low |= (uint32_t)planes[byte * rows + row] << (8 * byte);
        }
        out[row] = base + low;
    }
}

GP_VECTORISED static void join_planes(const unsigned char *restrict planes, int count, size_t rows,
                                      uint64_t base, uint64_t *restrict out) {
    switch (count) {
    case 0:
        join_some(planes, 0, rows, base, out);
        break;
    case 1:
        join_some(planes, 1, rows, base, out);
        break;
    case 2:
        join_some(planes, 2, rows, base, out);
        break;
    case 3:
        join_some(planes, 3, rows, base, out);
        break;
    default:
        join_some(planes, 4, rows, base, out);
    }
    for (int byte = 4; byte < count; byte++) {
        for (size_t row = 0; row < rows; row++) {
            out[row] += (uint64_t)planes[byte * rows + row] << (8 * byte);
        }
    }
}

static void accumulate(uint64_t *values, size_t rows, uint64_t expected, const int64_t *durations,
                       const unsigned char *nulls) {
    if (!nulls && !durations) {
        for (size_t row = 0; row < rows; row++) {
            values[row] = expected += unzigzag(values[row]);
        }
        return;
    }
    for (size_t row = 0; row < rows; row++) {
        if (!nulls || !nulls[row]) {
            values[row] = expected + unzigzag(values[row]);
            expected = values[row] + step_after(durations, row);
        }
    }
}

bool gp_decode_column(struct gp_codec *codec, const struct gp_column *column,
                      const unsigned char *frame, size_t rows, const int64_t *durations,
                      int64_t *values, struct gp_buffer *blobs) {
    if (column->planes > 8 || column->encoding > GP_ENCODING_GAP ||
        !decompress(codec, column, frame, rows, blobs)) {
        return false;
    }
    const unsigned char *nulls = column->has_nulls ? codec->planes.bytes : NULL;
    const unsigned char *planes = codec->planes.bytes + (column->has_nulls ? rows : 0);
    bool is_plain = column->encoding == GP_ENCODING_PLAIN;
    join_planes(planes, column->planes, rows, is_plain ? column->base : 0, (uint64_t *)values);
    if (!is_plain) {
        accumulate((uint64_t *)values, rows, column->base,
                   column->encoding == GP_ENCODING_GAP ? durations : NULL, nulls);
    }
    for (size_t row = 0; nulls && row < rows; row++) {
        values[row] = nulls[row] ? GP_NULL : values[row];
    }
    return true;
}

void gp_codec_free(struct gp_codec *codec) {
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    free(codec->residuals);
    free(codec->planes.bytes);
    *codec = (struct gp_codec){0};
}
