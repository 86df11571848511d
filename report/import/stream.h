// Reads a file or a pipe from start to end, undoing whatever compression or encoding it has.
#ifndef GPUPERF_IMPORT_STREAM_H
#define GPUPERF_IMPORT_STREAM_H

#include <stddef.h>

#include "gpuperf/error.h"

#define GP_BLOCK_SIZE (256 << 10)

struct gp_stream;

struct gp_chars {
    const char *bytes;
    size_t size;
};

// The stream borrows both `fd` and `name`. It draws the progress bar as it is read.
struct gp_stream *gp_stream_open(int fd, const char *name);
void gp_stream_close(struct gp_stream *stream);

// The first block, which gp_stream_read will still return. Only before the first read.
struct gp_chars gp_stream_head(const struct gp_stream *stream);
// Whether the file can be read in place: it is seekable, and is neither compressed nor encoded.
bool gp_stream_is_plain(const struct gp_stream *stream);

// The next block, good until the next call. An empty one is the end.
struct gp_chars gp_stream_read(struct gp_stream *stream);

// Both are for after the end, or after a head that is less than a block.
// Fails if the end came early because of a read error or damage.
bool gp_stream_check(const struct gp_stream *stream, struct gp_error *error);
// Whether compressed data stopped before its end.
bool gp_stream_is_cut(const struct gp_stream *stream);

#endif
