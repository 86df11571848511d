// Calls, waits and GPU work, as the model needs them.
#ifndef GPUPERF_EXPLAIN_ITEMS_H
#define GPUPERF_EXPLAIN_ITEMS_H

#include "setting.h"

#define GP_NONE (-1) // In place of GP_NULL, where an id is narrow.

// Facts about work.
enum {
    GP_TO_DEVICE = 1,
    GP_TO_HOST = 2,
    GP_CROSSES_LINK = GP_TO_DEVICE | GP_TO_HOST,
    GP_PAGEABLE = 4,
    GP_LACKS_ID = 8, // Its `id` only gives it a place in the order.
};

// What the model needs of a row.
struct gp_item {
    int64_t id;
    int64_t start_ns;
    int64_t end_ns;
    int64_t earliest_ns; // Of this row and all that follow it in its chunk.
    int64_t site;
    int64_t amount; // A copy's or set's bytes, a kernel's shape, or a wait's event.
    int32_t name;
    int32_t lane; // A call's thread, or else the row's stream.
    uint8_t kind;
    uint8_t facts;
};

// A chunk's items in order of id, and how far they have been taken. NULL if there are none.
struct gp_items {
    struct gp_item *items;
    const struct gp_item *next;
    const struct gp_item *end;
};

// The moves of a process whose correlation ids are from the one to the other, both included.
struct gp_piece {
    int64_t process;
    int64_t first_id;
    int64_t last_id;
};

static inline struct gp_piece gp_whole_process(int64_t process) {
    return (struct gp_piece){process, GP_NULL, INT64_MAX};
}

// What decoding needs. One thread at a time may use it.
struct gp_item_decoder;

struct gp_item_decoder *gp_item_decoder_create(const struct gp_setting *setting);
void gp_item_decoder_free(struct gp_item_decoder *decoder);

// The rows that belong to the piece. Of work, only the timed and selected part, clipped to the
// window. The caller frees the items.
struct gp_items gp_decode_items(struct gp_item_decoder *decoder, struct gp_piece piece,
                                const struct gp_chunk *chunk);

#endif
