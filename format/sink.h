// Where finished chunks go: a file that is only appended to, is valid at every chunk boundary, and
// keeps room to say why it ended.
#ifndef GPUPERF_FORMAT_SINK_H
#define GPUPERF_FORMAT_SINK_H

#include "chunk.h"

struct gp_sink {
    int fd;
    int64_t size;
    int64_t size_limit;
    int64_t claimed; // How much disk is known to be ours.
    bool is_torn;    // A part of a chunk could not be taken back, so nothing may follow it.
    GP_ARRAY(struct gp_chunk_row) index;
};

// The bytes that a chunk must leave free, beside those for the index.
enum gp_room {
    GP_ROOM_FOR_NOTES = 48 << 10,
    GP_ROOM_FOR_REASONS = 24 << 10, // The notes that say what the trace lacks.
    GP_ROOM_FOR_INDEX = 512,        // Its own header and the trailer.
};

// Each returns 0 or an errno.
int gp_sink_start(struct gp_sink *sink, int fd, int64_t size_limit, uint64_t seed);
int gp_sink_append(struct gp_sink *sink, const struct gp_buffer *chunk, struct gp_chunk_row summary,
                   enum gp_room kept_back);
int gp_sink_finish(struct gp_sink *sink, struct gp_chunk_builder *builder);

#endif
