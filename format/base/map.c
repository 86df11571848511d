// Open-addressed hash tables with linear probing.
#include "gpuperf/map.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static size_t home_of(const struct gp_map *map, int64_t key) {
    return XXH3_64bits(&key, sizeof key) & (map->capacity - 1);
}

// The slot that holds the key, or the free one where it belongs.
static struct gp_map_slot *probe(const struct gp_map *map, int64_t key) {
    size_t at = home_of(map, key);
    while (map->slots[at].used && map->slots[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->slots[at];
}

static void double_capacity(struct gp_map *map) {
    struct gp_map old = *map;
    map->capacity = GP_MAX(2 * old.capacity, 16);
    map->slots = gp_allocate(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].used) {
            *probe(map, old.slots[i].key) = old.slots[i];
        }
    }
    free(old.slots);
}

int64_t *gp_map_find(const struct gp_map *map, int64_t key) {
    if (!map->count) {
        return NULL;
    }
    struct gp_map_slot *slot = probe(map, key);
    return slot->used ? &slot->value : NULL;
}

int64_t gp_map_get(const struct gp_map *map, int64_t key, int64_t fallback) {
    const int64_t *value = gp_map_find(map, key);
    return value ? *value : fallback;
}

int64_t *gp_map_at(struct gp_map *map, int64_t key, int64_t initial) {
    if (4 * (map->count + 1) > 3 * map->capacity) {
        double_capacity(map);
    }
    struct gp_map_slot *slot = probe(map, key);
    if (!slot->used) {
        *slot = (struct gp_map_slot){.key = key, .value = initial, .used = true};
        map->count++;
    }
    return &slot->value;
}

void gp_map_set(struct gp_map *map, int64_t key, int64_t value) {
    *gp_map_at(map, key, value) = value;
}

void gp_map_remove(struct gp_map *map, int64_t key) {
    if (!gp_map_find(map, key)) {
        return;
    }
    // Later entries of the same run move back into the hole, so no tombstone is needed.
    size_t mask = map->capacity - 1;
    size_t hole = probe(map, key) - map->slots;
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        size_t displacement = (at - home_of(map, map->slots[at].key)) & mask;
        if (displacement >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].used = false;
    map->count--;
}

void gp_map_free(struct gp_map *map) {
    free(map->slots);
    *map = (struct gp_map){0};
}

// The string's id, or -1 with `*key` set to where it belongs. Strings whose hashes collide take
// the following keys.
static int64_t look_up(const struct gp_interner *interner, const void *bytes, size_t size,
                       int64_t *key) {
    for (uint64_t hash = XXH3_64bits(bytes, size);; hash++) {
        *key = (int64_t)hash;
        int64_t id = gp_map_get(&interner->by_hash, *key, -1);
        if (id < 0) {
            return -1;
        }
        const struct gp_interned *entry = &interner->entries.items[id];
        if (entry->size == size && (!size || memcmp(entry->bytes, bytes, size) == 0)) {
            return id;
        }
    }
}

int64_t gp_intern(struct gp_interner *interner, const void *bytes, size_t size) {
    int64_t key;
    int64_t id = look_up(interner, bytes, size, &key);
    if (id >= 0) {
        return id;
    }
    struct gp_interned entry = {.bytes = gp_allocate(size + 1, 1), .size = size};
    if (size) {
        memcpy(entry.bytes, bytes, size);
    }
    id = (int64_t)interner->entries.count;
    GP_PUSH(interner->entries, entry);
    gp_map_set(&interner->by_hash, key, id);
    return id;
}

int64_t gp_interner_find(const struct gp_interner *interner, const void *bytes, size_t size) {
    int64_t key;
    return look_up(interner, bytes, size, &key);
}

void gp_interner_free(struct gp_interner *interner) {
    for (size_t i = 0; i < interner->entries.count; i++) {
        free(interner->entries.items[i].bytes);
    }
    free(interner->entries.items);
    gp_map_free(&interner->by_hash);
    *interner = (struct gp_interner){0};
}
