// Lists the chunks of one file: from its index, or by scanning when that is missing or damaged.
#ifndef GPUPERF_FORMAT_DIRECTORY_H
#define GPUPERF_FORMAT_DIRECTORY_H

#include "chunk.h"
#include "gpuperf/error.h"

struct gp_directory {
    uint64_t seed;
    int64_t file_size;
    bool is_closed;
    int64_t skipped_bytes;
    GP_ARRAY(struct gp_chunk_row) chunks; // In file order, without the index's own.
};

// Fails if the file is not a trace that this version can read. The caller frees chunks.items.
bool gp_directory_read(struct gp_directory *directory, int fd, const char *name,
                       struct gp_error *error);

// The entry of a listed chunk.
const struct gp_chunk_row *gp_directory_find(const struct gp_directory *directory, int64_t offset);

#endif
