// Packs and unpacks the headers, the column entries and the trailer.
#include "layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TRAILER_MAGIC "\x89gpu-end"
#define NO_PROCESS UINT32_MAX

enum {
    HAS_BLOBS = 0x40,
    HAS_NULLS = 0x80
};

static void put(unsigned char **at, uint64_t value, int size) {
    for (int byte = 0; byte < size; byte++) {
        *(*at)++ = (unsigned char)(value >> (8 * byte));
    }
}

static uint64_t get(const unsigned char **at, int size) {
    uint64_t value = 0;
    for (int byte = 0; byte < size; byte++) {
        value |= (uint64_t) * (*at)++ << (8 * byte);
    }
    return value;
}

uint64_t gp_checksum(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

// Every structure but a column entry ends with the checksum of what comes before in it.
static void seal(unsigned char *bytes, size_t size, uint64_t seed) {
    unsigned char *at = bytes + size - 8;
    put(&at, gp_checksum(bytes, size - 8, seed), 8);
}

static bool is_sealed(const unsigned char *bytes, size_t size, uint64_t seed) {
    const unsigned char *at = bytes + size - 8;
    return get(&at, 8) == gp_checksum(bytes, size - 8, seed);
}

void gp_put_file_header(unsigned char *bytes, const struct gp_file_header *header) {
    unsigned char *at = mempcpy(bytes, GP_FILE_MAGIC, GP_FILE_MAGIC_SIZE);
    put(&at, header->version, 4);
    put(&at, 0, 4);
    put(&at, header->seed, 8);
    seal(bytes, GP_FILE_HEADER_SIZE, 0);
}

bool gp_get_file_header(const unsigned char *bytes, struct gp_file_header *header) {
    const unsigned char *at = bytes + GP_FILE_MAGIC_SIZE;
    header->version = get(&at, 4);
    at += 4;
    header->seed = get(&at, 8);
    return memcmp(bytes, GP_FILE_MAGIC, GP_FILE_MAGIC_SIZE) == 0 &&
           is_sealed(bytes, GP_FILE_HEADER_SIZE, 0);
}

void gp_put_chunk_header(unsigned char *bytes, const struct gp_chunk_header *header,
                         uint64_t seed) {
    const struct gp_chunk_row *summary = &header->summary;
    unsigned char *at = mempcpy(bytes, GP_CHUNK_MAGIC, GP_CHUNK_MAGIC_SIZE);
    put(&at, summary->kind, 2);
    put(&at, header->column_count, 1);
    put(&at, summary->standing == GP_NULL ? GP_STANDING_OWN : summary->standing, 1);
    put(&at, summary->process == GP_NULL ? NO_PROCESS : summary->process, 4);
    put(&at, summary->rows, 4);
    put(&at, summary->untimed, 4);
    put(&at, header->body_size, 4);
    put(&at, summary->first, 8);
    put(&at, summary->last, 8);
    put(&at, summary->least_correlation, 8);
    put(&at, summary->most_correlation, 8);
    put(&at, header->body_checksum, 8);
    seal(bytes, GP_CHUNK_HEADER_SIZE, seed);
}

static bool are_bounds(int64_t least, int64_t most) {
    return least == GP_NULL ? most == GP_NULL : least <= most;
}

bool gp_summary_is_sound(const struct gp_chunk_row *summary) {
    return summary->rows > 0 && summary->rows <= GP_CHUNK_ROWS && summary->untimed >= 0 &&
           summary->untimed <= summary->rows && are_bounds(summary->first, summary->last) &&
           are_bounds(summary->least_correlation, summary->most_correlation);
}

bool gp_get_chunk_header(const unsigned char *bytes, struct gp_chunk_header *header,
                         uint64_t seed) {
    struct gp_chunk_row *summary = &header->summary;
    const unsigned char *at = bytes + GP_CHUNK_MAGIC_SIZE;
    summary->kind = (int64_t)get(&at, 2);
    header->column_count = get(&at, 1);
    int64_t standing = (int64_t)get(&at, 1);
    summary->standing = standing == GP_STANDING_OWN ? GP_NULL : standing;
    uint64_t process = get(&at, 4);
    summary->process = process == NO_PROCESS ? GP_NULL : (int64_t)process;
    summary->rows = (int64_t)get(&at, 4);
    summary->untimed = (int64_t)get(&at, 4);
    header->body_size = get(&at, 4);
    summary->first = (int64_t)get(&at, 8);
    summary->last = (int64_t)get(&at, 8);
    summary->least_correlation = (int64_t)get(&at, 8);
    summary->most_correlation = (int64_t)get(&at, 8);
    header->body_checksum = get(&at, 8);
    return memcmp(bytes, GP_CHUNK_MAGIC, GP_CHUNK_MAGIC_SIZE) == 0 &&
           is_sealed(bytes, GP_CHUNK_HEADER_SIZE, seed) && gp_summary_is_sound(summary) &&
           header->body_size <= GP_LARGEST_BODY &&
           header->column_count * GP_COLUMN_ENTRY_SIZE <= header->body_size;
}

void gp_put_column_entry(unsigned char *bytes, const struct gp_column *column) {
    int flags = (column->has_nulls ? HAS_NULLS : 0) | (column->has_blobs ? HAS_BLOBS : 0);
    put(&bytes, column->field_id, 2);
    put(&bytes, column->encoding, 1);
    put(&bytes, column->planes | flags, 1);
    put(&bytes, column->frame_size, 4);
    put(&bytes, column->base, 8);
}

struct gp_column gp_get_column_entry(const unsigned char *bytes) {
    struct gp_column column;
    column.field_id = (int)get(&bytes, 2);
    column.encoding = get(&bytes, 1);
    int flags = (int)get(&bytes, 1);
    column.planes = flags & ~(HAS_NULLS | HAS_BLOBS);
    column.has_nulls = flags & HAS_NULLS;
    column.has_blobs = flags & HAS_BLOBS;
    column.frame_size = get(&bytes, 4);
    column.base = (int64_t)get(&bytes, 8);
    return column;
}

void gp_put_trailer(unsigned char *bytes, int64_t index_offset, uint64_t seed) {
    unsigned char *at = mempcpy(bytes, TRAILER_MAGIC, 8);
    put(&at, index_offset, 8);
    seal(bytes, GP_TRAILER_SIZE, seed);
}

bool gp_get_trailer(const unsigned char *bytes, int64_t *index_offset, uint64_t seed) {
    const unsigned char *at = bytes + 8;
    *index_offset = (int64_t)get(&at, 8);
    return memcmp(bytes, TRAILER_MAGIC, 8) == 0 && is_sealed(bytes, GP_TRAILER_SIZE, seed);
}
