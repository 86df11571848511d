// A map from ids into an array of items, whose places are reused.
#include "pending.h"

#include <string.h>

#define MOST_ITEMS (1 << 20)

void *gp_pending_at(struct gp_pending *pending, int64_t id, size_t size) {
    int64_t offset = gp_map_get(&pending->offsets, id, -1);
    if (offset >= 0) {
        return pending->items.bytes + offset;
    }
    if (pending->offsets.count >= MOST_ITEMS) {
        return NULL;
    }
    if (pending->free_offsets.count) {
        offset = pending->free_offsets.items[--pending->free_offsets.count];
    } else {
        offset = (int64_t)pending->items.size;
        gp_buffer_extend(&pending->items, size);
    }
    gp_map_set(&pending->offsets, id, offset);
    return memset(pending->items.bytes + offset, 0, size);
}

void *gp_pending_find(const struct gp_pending *pending, int64_t id) {
    const int64_t *offset = gp_map_find(&pending->offsets, id);
    return offset ? pending->items.bytes + *offset : NULL;
}

void gp_pending_remove(struct gp_pending *pending, int64_t id) {
    int64_t offset = gp_map_get(&pending->offsets, id, -1);
    if (offset >= 0) {
        GP_PUSH(pending->free_offsets, offset);
        gp_map_remove(&pending->offsets, id);
    }
}

void *gp_pending_next(const struct gp_pending *pending, size_t *position) {
    while (*position < pending->offsets.capacity) {
        const struct gp_map_slot *slot = &pending->offsets.slots[(*position)++];
        if (slot->used) {
            return pending->items.bytes + slot->value;
        }
    }
    return NULL;
}

void gp_pending_free(struct gp_pending *pending) {
    gp_map_free(&pending->offsets);
    free(pending->items.bytes);
    free(pending->free_offsets.items);
}
