// Items of one size that wait, by id, for the message that completes them.
#ifndef GPUPERF_RECORD_PENDING_H
#define GPUPERF_RECORD_PENDING_H

#include "gpuperf/map.h"

// All zeros is empty. Every call on one table gives the same `size`, a multiple of 8.
struct gp_pending {
    struct gp_map offsets;
    struct gp_buffer items;
    GP_ARRAY(int64_t) free_offsets;
};

// The item with that id, zeroed if it is new, and good until the next call. NULL if a target has
// left so many waiting that no more are taken.
void *gp_pending_at(struct gp_pending *pending, int64_t id, size_t size);
// Likewise, but NULL if there is none.
void *gp_pending_find(const struct gp_pending *pending, int64_t id);
void gp_pending_remove(struct gp_pending *pending, int64_t id);
// Walks the items, starting from `*position` = 0. NULL at the end.
void *gp_pending_next(const struct gp_pending *pending, size_t *position);
void gp_pending_free(struct gp_pending *pending);

#endif
