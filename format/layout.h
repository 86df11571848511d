// The fixed-size structures of a trace file, to and from their little-endian bytes.
//
//     file header | chunk | chunk | ... | index chunks | trailer
//     chunk = chunk header | column entry... | column frame...
//
// docs/format.md gives every offset, and the reason for every rule.
#ifndef GPUPERF_FORMAT_LAYOUT_H
#define GPUPERF_FORMAT_LAYOUT_H

#include "codec.h"

#define GP_FORMAT_VERSION 1
#define GP_FILE_MAGIC "\x89gpuperf"
#define GP_FILE_MAGIC_SIZE 8
#define GP_CHUNK_MAGIC "\xC7gpc"
#define GP_CHUNK_MAGIC_SIZE 4

#define GP_FILE_HEADER_SIZE 32
#define GP_CHUNK_HEADER_SIZE 72
#define GP_COLUMN_ENTRY_SIZE 16
#define GP_TRAILER_SIZE 24
#define GP_LARGEST_BODY (2 * GP_MOST_BLOB_BYTES)

struct gp_file_header {
    uint32_t version;
    uint64_t seed; // Of every checksum, so that no other file's chunk passes for one of this.
};

struct gp_chunk_header {
    struct gp_chunk_row summary; // What the index repeats. Its offset is not stored here.
    uint32_t column_count;
    uint32_t body_size;
    uint64_t body_checksum;
};

uint64_t gp_checksum(const void *bytes, size_t size, uint64_t seed);

// Whether a chunk's counts and bounds, from its header or from the index, are possible.
bool gp_summary_is_sound(const struct gp_chunk_row *summary);

// Each `get` returns false if the magic number or the checksum is wrong, or a size is past its
// limit.
void gp_put_file_header(unsigned char *bytes, const struct gp_file_header *header);
bool gp_get_file_header(const unsigned char *bytes, struct gp_file_header *header);
void gp_put_chunk_header(unsigned char *bytes, const struct gp_chunk_header *header, uint64_t seed);
bool gp_get_chunk_header(const unsigned char *bytes, struct gp_chunk_header *header, uint64_t seed);
void gp_put_column_entry(unsigned char *bytes, const struct gp_column *column);
// Unknown flags are left in `planes`, which the codec then refuses.
struct gp_column gp_get_column_entry(const unsigned char *bytes);
void gp_put_trailer(unsigned char *bytes, int64_t index_offset, uint64_t seed);
bool gp_get_trailer(const unsigned char *bytes, int64_t *index_offset, uint64_t seed);

#endif
