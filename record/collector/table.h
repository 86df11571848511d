// A hash table from one integer to another, which does without an entry if memory runs out.
#ifndef GPUPERF_COLLECTOR_TABLE_H
#define GPUPERF_COLLECTOR_TABLE_H

#include <stddef.h>
#include <stdint.h>

// All zeros is an empty table. It is not thread-safe.
struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

// Values are never 0, which means "absent".
uint32_t table_get(const struct table *table, uint64_t key);
void table_set(struct table *table, uint64_t key, uint32_t value);
void table_clear(struct table *table);

#endif
