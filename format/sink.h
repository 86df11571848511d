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

// Each returns 0 or an errno.
int gp_sink_start(struct gp_sink *sink, int fd, int64_t size_limit, uint64_t seed);
// Only a chunk that `is_closing` may use the room that is kept back.
int gp_sink_append(struct gp_sink *sink, const struct gp_buffer *chunk, struct gp_chunk_row summary,
                   bool is_closing);
int gp_sink_finish(struct gp_sink *sink, struct gp_chunk_builder *builder);

#endif
