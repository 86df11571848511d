// Two hash tables: integer to integer, and byte string to dense id. Neither is thread-safe while
// it changes. All zeros is an empty table.
#ifndef GPUPERF_MAP_H
#define GPUPERF_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gpuperf/memory.h"

struct gp_map_slot {
    int64_t key;
    int64_t value;
    bool used;
};

// To visit every entry, walk slots[0..capacity) and skip the unused.
struct gp_map {
    struct gp_map_slot *slots;
    size_t capacity;
    size_t count;
};

// The key's value, or NULL. Any change to the map ends the pointer's life.
int64_t *gp_map_find(const struct gp_map *map, int64_t key);
int64_t gp_map_get(const struct gp_map *map, int64_t key, int64_t fallback);
// The key's value, which is `initial` if the key is new.
int64_t *gp_map_at(struct gp_map *map, int64_t key, int64_t initial);
void gp_map_set(struct gp_map *map, int64_t key, int64_t value);
void gp_map_remove(struct gp_map *map, int64_t key);
void gp_map_free(struct gp_map *map);

struct gp_interned {
    char *bytes; // With a NUL after them. They never move.
    size_t size;
};

// Numbers distinct byte strings 0, 1, 2... in the order they are first seen.
struct gp_interner {
    GP_ARRAY(struct gp_interned) entries;
    struct gp_map by_hash;
};

// The string is new if its id equals the count of entries before the call.
int64_t gp_intern(struct gp_interner *interner, const void *bytes, size_t size);
// The string's id, or -1.
int64_t gp_interner_find(const struct gp_interner *interner, const void *bytes, size_t size);
void gp_interner_free(struct gp_interner *interner);

#endif
