// Keeps old rows in tables by id, and drops them by marking those that are still needed.
#include "keepsakes.h"

#define MOST_ORIGINS (1 << 18)
#define MOST_ALLOCATIONS (1 << 17)

struct kept_call {
    struct gp_api_row row; // Has only its correlation id until the call has left the ring.
    int64_t wanted_until_ns;
    int64_t origins; // How many kept origins lead to it.
};

struct gp_keepsakes *gp_keepsakes_create(int64_t process) {
    struct gp_keepsakes *kept = gp_allocate(1, sizeof *kept);
    kept->process = process;
    kept->most_wanted_call = kept->latest_call_ns = kept->most_dropped_call = GP_NULL;
    return kept;
}

void gp_keepsakes_free(struct gp_keepsakes *kept) {
    free(kept->origins.items);
    free(kept->places.items);
    gp_map_free(&kept->graphs_used_ns);
    gp_pending_free(&kept->allocations);
    gp_pending_free(&kept->calls);
    gp_pending_free(&kept->ranges);
    gp_pending_free(&kept->levels);
    free(kept);
}

void gp_keepsakes_want_call(struct gp_keepsakes *kept, int64_t correlation, int64_t until_ns) {
    struct kept_call *call =
        correlation == GP_NULL ? NULL : gp_pending_at(&kept->calls, correlation, sizeof *call);
    if (!call) {
        return;
    }
    if (!call->wanted_until_ns) {
        call->row = GP_ROW(api, .correlation = correlation);
    }
    call->wanted_until_ns = GP_MAX(call->wanted_until_ns, until_ns);
    kept->most_wanted_call = GP_MAX(kept->most_wanted_call, correlation);
}

static struct kept_call *find_call(struct gp_keepsakes *kept, int64_t correlation) {
    int64_t offset = gp_map_get(&kept->calls.offsets, correlation, -1);
    return offset < 0 ? NULL : (struct kept_call *)(kept->calls.items.bytes + offset);
}

static void count_origin(struct gp_keepsakes *kept, const struct gp_origin_row *origin,
                         int change) {
    struct kept_call *call = find_call(kept, origin->correlation);
    if (call) {
        call->origins += change;
    }
}

void gp_keepsakes_hear(struct gp_keepsakes *kept, const struct gp_timed_rows *rows) {
    int field = gp_field_with_role(rows->kind, GP_ROLE_GRAPH);
    int64_t previous = GP_NULL;
    for (size_t i = 0; field >= 0 && i < rows->count; i++) {
        int64_t graph = gp_row_at(rows, i)[field];
        if (rows->kind == GP_ORIGIN) {
            const struct gp_origin_row *origin = (const struct gp_origin_row *)gp_row_at(rows, i);
            GP_PUSH(kept->origins, *origin);
            gp_keepsakes_want_call(kept, origin->correlation, rows->arrived_ns);
            count_origin(kept, origin, 1);
            gp_map_set(&kept->graphs_used_ns, graph, rows->arrived_ns);
        } else if (graph != previous && gp_map_find(&kept->graphs_used_ns, graph)) {
            gp_map_set(&kept->graphs_used_ns, graph, rows->arrived_ns);
        }
        previous = graph;
    }
}

void gp_keep_allocations(struct gp_keepsakes *kept, const struct gp_allocation_row *rows,
                         size_t count, int64_t free_name) {
    for (size_t i = 0; i < count; i++) {
        gp_pending_remove(&kept->allocations, rows[i].address);
        bool has_room = kept->allocations.offsets.count < MOST_ALLOCATIONS;
        if (rows[i].name != free_name && has_room) {
            memcpy(gp_pending_at(&kept->allocations, rows[i].address, sizeof *rows), &rows[i],
                   sizeof *rows);
        }
        kept->lacks_allocations |= !has_room;
    }
    // Most are freed again at once, and their calls are not worth keeping.
    for (size_t i = 0; i < count; i++) {
        if (gp_map_find(&kept->allocations.offsets, rows[i].address)) {
            const struct gp_allocation_row *live =
                gp_pending_at(&kept->allocations, rows[i].address, sizeof *rows);
            gp_keepsakes_want_call(kept, live->correlation, live->start);
        }
    }
}

// Two different rows get the same key about once in 2^64 times.
static int64_t key_of(const void *row, size_t size) {
    uint64_t key = 0;
    for (const int64_t *value = row; size; size -= sizeof *value) {
        key = (key ^ key >> 29 ^ (uint64_t)*value++) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return (int64_t)key;
}

void gp_keep_level(struct gp_keepsakes *kept, const struct gp_counter_row *row) {
    struct gp_counter_row track = *row;
    track.start = track.value = GP_NULL;
    struct gp_counter_row *level =
        gp_pending_at(&kept->levels, key_of(&track, sizeof track), sizeof *level);
    if (level && row->start >= level->start) {
        *level = *row;
    }
}

static void add_place(struct gp_keepsakes *kept, const struct gp_api_row *call) {
    if (call->start != GP_NULL) {
        GP_PUSH(kept->places, (struct gp_sort_item){call->start, (size_t)call->thread});
        kept->latest_call_ns = GP_MAX(kept->latest_call_ns, call->start);
    }
}

void gp_keep_call(struct gp_keepsakes *kept, const struct gp_api_row *row) {
    struct kept_call *call = find_call(kept, row->correlation);
    if (call && call->row.start == GP_NULL) {
        call->row = *row;
        add_place(kept, row);
    }
}

static void sort_items(struct gp_sort_item *items, size_t count) {
    struct gp_sort_item *scratch = gp_resize(NULL, count, sizeof *scratch);
    gp_sort_by_key(items, scratch, count);
    free(scratch);
}

static bool is_around_a_call(struct gp_keepsakes *kept, const struct gp_range_row *range) {
    struct gp_sort_item *places = kept->places.items;
    size_t count = kept->places.count;
    if (range->start == GP_NULL || range->duration == GP_NULL) {
        return false;
    }
    if (kept->sorted_places != count) {
        sort_items(places, count);
        kept->sorted_places = count;
    }
    size_t at = 0;
    for (size_t high = count; at < high;) {
        size_t middle = (at + high) / 2;
        if (places[middle].key < range->start) {
            at = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; at < count && places[at].key < range->start + range->duration; at++) {
        if (places[at].position == (size_t)range->thread) {
            return true;
        }
    }
    return false;
}

void gp_keep_range(struct gp_keepsakes *kept, const struct gp_range_row *row) {
    struct gp_range_row *copy =
        is_around_a_call(kept, row)
            ? gp_pending_at(&kept->ranges, key_of(row, sizeof *row), sizeof *row)
            : NULL;
    if (copy) {
        *copy = *row;
    }
}

size_t gp_keepsakes_count(const struct gp_keepsakes *kept) {
    return kept->origins.count + kept->calls.offsets.count + kept->ranges.offsets.count;
}

// The graphs that have gone longest without a replay go, each with all of its nodes.
void gp_keepsakes_drop_graphs(struct gp_keepsakes *kept) {
    if (kept->origins.count <= MOST_ORIGINS) {
        return;
    }
    struct gp_sort_item *uses = gp_resize(NULL, kept->origins.count, sizeof *uses);
    for (size_t i = 0; i < kept->origins.count; i++) {
        int64_t graph = kept->origins.items[i].graph;
        uses[i] = (struct gp_sort_item){gp_map_get(&kept->graphs_used_ns, graph, 0), i};
    }
    sort_items(uses, kept->origins.count);
    for (size_t i = 0; i < kept->origins.count - MOST_ORIGINS; i++) {
        gp_map_remove(&kept->graphs_used_ns, kept->origins.items[uses[i].position].graph);
    }
    free(uses);
    size_t count = 0;
    for (size_t i = 0; i < kept->origins.count; i++) {
        if (gp_map_find(&kept->graphs_used_ns, kept->origins.items[i].graph)) {
            kept->origins.items[count++] = kept->origins.items[i];
        } else {
            count_origin(kept, &kept->origins.items[i], -1);
        }
    }
    kept->origins.count = count;
    kept->lacks_origins = true;
}

void gp_keepsakes_drop_calls(struct gp_keepsakes *kept, int64_t floor_ns) {
    size_t position = 0;
    for (const struct gp_allocation_row *row;
         (row = gp_pending_next(&kept->allocations, &position));) {
        gp_keepsakes_want_call(kept, row->correlation, floor_ns);
    }
    GP_ARRAY(int64_t) unwanted = {0};
    kept->places.count = kept->sorted_places = 0;
    position = 0;
    for (const struct kept_call *call; (call = gp_pending_next(&kept->calls, &position));) {
        if (call->origins <= 0 && call->wanted_until_ns < floor_ns) {
            GP_PUSH(unwanted, call->row.correlation);
        } else {
            add_place(kept, &call->row);
        }
    }
    for (size_t i = 0; i < unwanted.count; i++) {
        gp_pending_remove(&kept->calls, unwanted.items[i]);
    }
    free(unwanted.items);
}

void gp_keepsakes_drop_ranges(struct gp_keepsakes *kept) {
    GP_ARRAY(int64_t) empty = {0};
    size_t position = 0;
    for (const struct gp_range_row *row; (row = gp_pending_next(&kept->ranges, &position));) {
        if (!is_around_a_call(kept, row)) {
            GP_PUSH(empty, key_of(row, sizeof *row));
        }
    }
    for (size_t i = 0; i < empty.count; i++) {
        gp_pending_remove(&kept->ranges, empty.items[i]);
    }
    free(empty.items);
}

void gp_keepsakes_visit(const struct gp_keepsakes *kept, gp_row_reader *visit, void *context) {
    const struct {
        enum gp_kind kind;
        const struct gp_pending *rows;
    } tables[] = {{GP_API, &kept->calls},
                  {GP_RANGE, &kept->ranges},
                  {GP_ALLOCATION, &kept->allocations},
                  {GP_COUNTER, &kept->levels}};
    for (size_t i = 0; i < GP_COUNT_OF(tables); i++) {
        int start = gp_field_with_role(tables[i].kind, GP_ROLE_START);
        size_t position = 0;
        for (const int64_t *row; (row = gp_pending_next(tables[i].rows, &position));) {
            if (row[start] != GP_NULL) {
                visit(context, tables[i].kind, kept->process, row);
            }
        }
    }
    for (size_t i = 0; i < kept->origins.count; i++) {
        visit(context, GP_ORIGIN, kept->process, &kept->origins.items[i]);
    }
}
