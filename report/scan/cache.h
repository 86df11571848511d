// The decoded chunks that joins look into: a fixed number, of which the least recently used gives
// way. One thread at a time may use a cache, and all of that thread's views can share it.
#ifndef GPUPERF_REPORT_CACHE_H
#define GPUPERF_REPORT_CACHE_H

#include "arithmetic.h"
#include "gpuperf/trace.h"

#define GP_CACHE_CHUNKS 16

struct gp_cache;

// Joins are exact with any capacity from 1 up; a small one only makes them slower.
struct gp_cache *gp_cache_create(const struct gp_trace *trace, size_t capacity);
void gp_cache_free(struct gp_cache *cache);

// The chunk's batch, or NULL if it is damaged. Good until the next use of the cache.
struct gp_batch *gp_cache_batch(struct gp_cache *cache, const struct gp_chunk *chunk);

// Finds a chunk's rows by correlation id.
struct gp_id_index {
    const int64_t *ids;
    const uint16_t *slots; // Each is a row plus one, or 0. NULL if the chunk is damaged.
    // A recording's ids lie close together. Then an id's slot is just its distance from the least.
    bool is_dense;
    int64_t least;
};

#define GP_ID_SLOT_BITS 16
_Static_assert(GP_CHUNK_ROWS < 1 << (GP_ID_SLOT_BITS - 1), "the index must stay half empty");

// Good until the next use of the cache.
struct gp_id_index gp_cache_index(struct gp_cache *cache, const struct gp_chunk *chunk);

// The slot that holds the id, or the empty one where it belongs. The id must be within the bounds
// in the chunk's header.
static inline size_t gp_id_slot(struct gp_id_index index, int64_t id) {
    if (index.is_dense) {
        return (uint64_t)id - (uint64_t)index.least;
    }
    size_t slot = ((uint64_t)id * GP_GOLDEN_RATIO) >> (64 - GP_ID_SLOT_BITS);
    while (index.slots[slot] && index.ids[index.slots[slot] - 1] != id) {
        slot = (slot + 1) & ((1 << GP_ID_SLOT_BITS) - 1);
    }
    return slot;
}

#endif
