// Makes a trace's checksums right again after its bytes were changed, so that the change reaches
// the code behind them. The offsets are those of docs/format.md.
#ifndef GPUPERF_TESTS_RESEAL_H
#define GPUPERF_TESTS_RESEAL_H

#include <endian.h>

#include "format/layout.h"

#define SEED_OFFSET 16
#define BODY_SIZE_OFFSET 20
#define BODY_CHECKSUM_OFFSET 56

static inline uint64_t load_integer(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return le64toh(value);
}

static inline void store_integer(unsigned char *bytes, size_t size, uint64_t value) {
    value = htole64(value);
    memcpy(bytes, &value, size);
}

static inline void reseal_structure(unsigned char *bytes, size_t size, uint64_t seed) {
    store_integer(bytes + size - 8, 8, gp_checksum(bytes, size - 8, seed));
}

static inline void reseal_trace(unsigned char *bytes, size_t size) {
    if (size < GP_FILE_HEADER_SIZE) {
        return;
    }
    uint64_t seed = load_integer(bytes + SEED_OFFSET, 8);
    reseal_structure(bytes, GP_FILE_HEADER_SIZE, 0);
    size_t at = GP_FILE_HEADER_SIZE;
    while (at + GP_CHUNK_HEADER_SIZE <= size) {
        unsigned char *header = bytes + at;
        if (memcmp(header, GP_CHUNK_MAGIC, GP_CHUNK_MAGIC_SIZE) != 0) {
            at++;
            continue;
        }
        at += GP_CHUNK_HEADER_SIZE;
        size_t body_size = load_integer(header + BODY_SIZE_OFFSET, 4);
        if (body_size <= size - at) {
            store_integer(header + BODY_CHECKSUM_OFFSET, 8,
                          gp_checksum(bytes + at, body_size, seed));
            at += body_size;
        }
        reseal_structure(header, GP_CHUNK_HEADER_SIZE, seed);
    }
    if (size - at >= GP_TRAILER_SIZE) {
        reseal_structure(bytes + size - GP_TRAILER_SIZE, GP_TRAILER_SIZE, seed);
    }
}

#endif
