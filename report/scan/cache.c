// A small least-recently-used cache of batches, each with an index made on first use. It uses only
// as many entries as prove useful, which keeps them in the processor's own cache.
#include "cache.h"

#include "gpuperf/memory.h"

#define SLOT_COUNT (1 << GP_ID_SLOT_BITS)
#define EVICTIONS_REMEMBERED 12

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
    size_t in_use;
    uint64_t uses;
    const struct gp_chunk *evicted[EVICTIONS_REMEMBERED];
    size_t evictions;
};

struct gp_cache *gp_cache_create(const struct gp_trace *trace, size_t capacity) {
    struct gp_cache *cache = gp_allocate(1, sizeof *cache);
    cache->entries = gp_allocate(capacity, sizeof *cache->entries);
    cache->capacity = capacity;
    cache->in_use = GP_MIN(capacity, 2);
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

static bool was_just_evicted(const struct gp_cache *cache, const struct gp_chunk *chunk) {
    bool is_found = false;
    for (size_t i = 0; i < EVICTIONS_REMEMBERED; i++) {
        is_found |= cache->evicted[i] == chunk;
    }
    return is_found;
}

static struct entry *entry_for(struct gp_cache *cache, const struct gp_chunk *chunk) {
    struct entry *chosen = cache->entries;
    for (size_t i = 0; i < cache->in_use && chosen->chunk != chunk; i++) {
        struct entry *entry = &cache->entries[i];
        if (entry->chunk == chunk || entry->last_use < chosen->last_use) {
            chosen = entry;
        }
    }
    if (chosen->chunk != chunk) {
        if (cache->in_use < cache->capacity && was_just_evicted(cache, chunk)) {
            chosen = &cache->entries[cache->in_use++];
        }
        cache->evicted[cache->evictions++ % EVICTIONS_REMEMBERED] = chosen->chunk;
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
    int64_t least = chunk->least_correlation;
    int64_t most = chunk->most_correlation;
    uint64_t spread = (uint64_t)most - (uint64_t)least;
    struct gp_id_index index = {gp_batch_role(entry->batch, GP_ROLE_CORRELATION), entry->slots,
                                spread < SLOT_COUNT, least};
    if (!entry->is_indexed) {
        memset(entry->slots, 0, (index.is_dense ? spread + 1 : SLOT_COUNT) * sizeof *entry->slots);
        // Backwards, so that the earliest row keeps an id that is wrongly repeated.
        for (size_t row = chunk->rows; row-- > 0;) {
            if (index.ids[row] >= least && index.ids[row] <= most) {
                entry->slots[gp_id_slot(index, index.ids[row])] = (uint16_t)(row + 1);
            }
        }
        entry->is_indexed = true;
    }
    return index;
}
