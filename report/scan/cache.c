// A small least-recently-used cache of batches, each with an index made on first use.
#include "cache.h"

#include "gpuperf/memory.h"

#define SLOT_COUNT (1 << GP_ID_SLOT_BITS)

struct entry {
    const struct gp_chunk *chunk;
    struct gp_batch *batch;
    bool is_sound;
    uint16_t *slots;
    bool is_indexed;
    uint64_t last_use;
};

struct gp_cache {
    struct entry *entries;
    size_t capacity;
    uint64_t uses;
};

struct gp_cache *gp_cache_create(const struct gp_trace *trace, size_t capacity) {
    struct gp_cache *cache = gp_allocate(1, sizeof *cache);
    cache->entries = gp_allocate(capacity, sizeof *cache->entries);
    cache->capacity = capacity;
    for (size_t i = 0; i < capacity; i++) {
        cache->entries[i].batch = gp_batch_create(trace);
    }
    return cache;
}

void gp_cache_free(struct gp_cache *cache) {
    if (!cache) {
        return;
    }
    for (size_t i = 0; i < cache->capacity; i++) {
        gp_batch_free(cache->entries[i].batch);
        free(cache->entries[i].slots);
    }
    free(cache->entries);
    free(cache);
}

static struct entry *entry_for(struct gp_cache *cache, const struct gp_chunk *chunk) {
    struct entry *chosen = cache->entries;
    for (size_t i = 0; i < cache->capacity && chosen->chunk != chunk; i++) {
        struct entry *entry = &cache->entries[i];
        if (entry->chunk == chunk || entry->last_use < chosen->last_use) {
            chosen = entry;
        }
    }
    if (chosen->chunk != chunk) {
        chosen->chunk = chunk;
        chosen->is_sound = gp_batch_load(chosen->batch, chunk);
        chosen->is_indexed = false;
    }
    chosen->last_use = ++cache->uses;
    return chosen;
}

struct gp_batch *gp_cache_batch(struct gp_cache *cache, const struct gp_chunk *chunk) {
    struct entry *entry = entry_for(cache, chunk);
    return entry->is_sound ? entry->batch : NULL;
}

struct gp_id_index gp_cache_index(struct gp_cache *cache, const struct gp_chunk *chunk) {
    struct entry *entry = entry_for(cache, chunk);
    if (!entry->is_sound) {
        return (struct gp_id_index){0};
    }
    if (!entry->slots) {
        entry->slots = gp_allocate(SLOT_COUNT, sizeof *entry->slots);
    }
    struct gp_id_index index = {gp_batch_role(entry->batch, GP_ROLE_CORRELATION), entry->slots};
    if (!entry->is_indexed) {
        memset(entry->slots, 0, SLOT_COUNT * sizeof *entry->slots);
        // Backwards, so that the earliest row keeps an id that is wrongly repeated.
        for (size_t row = chunk->rows; row-- > 0;) {
            entry->slots[gp_id_slot(index, index.ids[row])] = (uint16_t)(row + 1);
        }
        entry->is_indexed = true;
    }
    return index;
}
