// The rows of one process that outlast the ring, because later rows cannot be understood without
// them: graphs' origins, live allocations, the calls behind both and behind unfinished work, the
// ranges around those calls, and each counter's level. Every table has a limit.
#ifndef GPUPERF_RECORD_RING_KEEPSAKES_H
#define GPUPERF_RECORD_RING_KEEPSAKES_H

#include "../decoder.h"
#include "gpuperf/sort.h"
#include "timing.h"

struct gp_keepsakes {
    int64_t process;
    GP_ARRAY(struct gp_origin_row) origins;
    struct gp_map graphs_used_ns;
    struct gp_pending allocations;        // By address.
    struct gp_pending calls;              // By correlation id, from when one is wanted.
    GP_ARRAY(struct gp_sort_item) places; // Each kept call's start, and its thread for a position.
    size_t sorted_places;
    struct gp_pending ranges;
    struct gp_pending levels;
    int64_t most_wanted_call;
    int64_t latest_call_ns;
    int64_t most_dropped_call; // Calls up to this one may have left the ring.
    bool lacks_origins;        // A limit was reached.
    bool lacks_allocations;
};

struct gp_keepsakes *gp_keepsakes_create(int64_t process);
void gp_keepsakes_free(struct gp_keepsakes *kept);

// Takes the origins, and notes the replays, among rows that have just been written.
void gp_keepsakes_hear(struct gp_keepsakes *kept, const struct gp_timed_rows *rows);
// Asks for a call to be kept, at least until the ring has passed that time.
void gp_keepsakes_want_call(struct gp_keepsakes *kept, int64_t correlation, int64_t until_ns);

// Each takes what is worth keeping of rows that are leaving the ring. Allocations come in order of
// time, and first, since they say which calls are wanted; and calls come before ranges.
void gp_keep_allocations(struct gp_keepsakes *kept, const struct gp_allocation_row *rows,
                         size_t count, int64_t free_name);
void gp_keep_level(struct gp_keepsakes *kept, const struct gp_counter_row *row);
void gp_keep_call(struct gp_keepsakes *kept, const struct gp_api_row *row);
void gp_keep_range(struct gp_keepsakes *kept, const struct gp_range_row *row);

size_t gp_keepsakes_count(const struct gp_keepsakes *kept);
// In this order, these drop what nothing needs once the ring has passed `floor_ns`.
void gp_keepsakes_drop_graphs(struct gp_keepsakes *kept);
void gp_keepsakes_drop_calls(struct gp_keepsakes *kept, int64_t floor_ns);
void gp_keepsakes_drop_ranges(struct gp_keepsakes *kept);
void gp_keepsakes_visit(const struct gp_keepsakes *kept, gp_row_reader *visit, void *context);

#endif
