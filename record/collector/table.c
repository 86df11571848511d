// Open addressing with linear probing, never more than half full.
#include "table.h"

#include <stdbool.h>
#include <stdlib.h>

#define FIRST_CAPACITY 256

struct table_slot {
    uint64_t key;
    uint32_t value;
};

static struct table_slot *slot_for(const struct table *table, uint64_t key) {
    size_t at = key * UINT64_C(0x9E3779B97F4A7C15) >> 40;
    for (;; at++) {
        struct table_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value || slot->key == key) {
            return slot;
        }
    }
}

static bool grow(struct table *table) {
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    struct table larger = {calloc(capacity, sizeof *larger.slots), capacity, table->count};
    if (!larger.slots) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].value) {
            *slot_for(&larger, table->slots[i].key) = table->slots[i];
        }
    }
    free(table->slots);
    *table = larger;
    return true;
}

uint32_t table_get(const struct table *table, uint64_t key) {
    return table->count ? slot_for(table, key)->value : 0;
}

void table_set(struct table *table, uint64_t key, uint32_t value) {
    if (value && (2 * table->count < table->capacity || grow(table))) {
        struct table_slot *slot = slot_for(table, key);
        table->count += !slot->value;
        *slot = (struct table_slot){key, value};
    }
}

void table_clear(struct table *table) {
    free(table->slots);
    *table = (struct table){0};
}
