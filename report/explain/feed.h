// One process's calls, waits and GPU work, each in the order in which the host asked for them: by
// correlation id. Only the chunks whose ids are current are held.
#ifndef GPUPERF_EXPLAIN_FEED_H
#define GPUPERF_EXPLAIN_FEED_H

#include "gpuperf/sort.h"
#include "scan/view.h"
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

struct gp_cursor {
    struct gp_item *items;
    const struct gp_item *next;
    const struct gp_item *end;
};

struct gp_waiting_chunk {
    const struct gp_chunk *chunk;
    int64_t least_id;
    int64_t earliest_ns; // Of this chunk and all that follow it.
};

struct gp_queue {
    GP_ARRAY(struct gp_waiting_chunk) chunks;
    size_t opened;
    GP_ARRAY(struct gp_cursor) cursors; // A heap.
    const struct gp_item *head;         // The next row, or NULL after the last.
};

// What decoding needs. One thread's feeds share it.
struct gp_decoder {
    const struct gp_setting *setting;
    struct gp_cache *cache;
    struct gp_view *selected;
    struct gp_view *everything;
    struct gp_sort_item order[2 * GP_CHUNK_ROWS];
    int64_t sites[GP_CHUNK_ROWS];
};

struct gp_decoder *gp_decoder_create(const struct gp_setting *setting);
void gp_decoder_free(struct gp_decoder *decoder);

// The moves of a process whose correlation ids are from the one to the other, both included.
struct gp_piece {
    int64_t process;
    int64_t first_id;
    int64_t last_id;
};

static inline struct gp_piece gp_whole_process(int64_t process) {
    return (struct gp_piece){process, GP_NULL, INT64_MAX};
}

struct gp_feed {
    struct gp_decoder *decoder;
    struct gp_piece piece;
    struct gp_queue calls;
    struct gp_queue waits;
    struct gp_queue work; // The timed and selected part, clipped to the window; with callbacks.
};

void gp_feed_open(struct gp_feed *feed, struct gp_decoder *decoder, struct gp_piece piece);
void gp_feed_close(struct gp_feed *feed);

// Drops the queue's head, which ends the life of pointers to it.
void gp_feed_advance(struct gp_feed *feed, struct gp_queue *queue);
// No work that is still to come starts before this.
int64_t gp_feed_horizon_ns(const struct gp_feed *feed);

#endif
