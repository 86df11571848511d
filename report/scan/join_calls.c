// Finds each row's call. Chunks of calls are tried by the range of ids in their headers, so the
// order in which records arrived affects only the speed.
#include "join.h"

// The rows that still lack a call, and bounds on their ids.
struct seekers {
    const int64_t *ids;
    uint16_t rows[GP_CHUNK_ROWS];
    size_t count;
    int64_t least;
    int64_t most;
};

static bool may_hold(const struct gp_chunk *calls, int64_t least, int64_t most) {
    return calls->least_correlation <= most && calls->most_correlation >= least;
}

static bool is_worth_decoding(const struct gp_chunk *calls, const struct seekers *seekers) {
    if (!may_hold(calls, seekers->least, seekers->most)) {
        return false;
    }
    for (size_t i = 0; i < seekers->count; i++) {
        int64_t id = seekers->ids[seekers->rows[i]];
        if (may_hold(calls, id, id)) {
            return true;
        }
    }
    return false;
}

// Both lists get every row, and only one moves on: a branch here would often be mispredicted.
static void search(struct gp_links *links, struct seekers *seekers, const struct gp_chunk *calls,
                   struct gp_id_index index) {
    struct gp_link *next = links->links.items + links->links.count;
    const int64_t *ids = seekers->ids;
    int64_t least = calls->least_correlation;
    uint64_t spread = (uint64_t)calls->most_correlation - (uint64_t)least;
    size_t left = 0;
    for (size_t i = 0, count = seekers->count; i < count; i++) {
        uint16_t row = seekers->rows[i];
        bool is_within = (uint64_t)ids[row] - (uint64_t)least <= spread;
        uint16_t found = is_within ? index.slots[gp_id_slot(index, ids[row])] : 0;
        *next = (struct gp_link){row, found - 1};
        seekers->rows[left] = row;
        next += found != 0;
        left += found == 0;
    }
    seekers->count = left;
    links->links.count = next - links->links.items;
}

static void gather_seekers(struct seekers *seekers, struct gp_rows rows) {
    int64_t least = INT64_MAX;
    int64_t most = GP_NULL;
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint16_t row = rows.items[i];
        int64_t id = seekers->ids[row];
        if (id != GP_NULL) {
            seekers->rows[count++] = row;
            least = GP_MIN(least, id);
            most = GP_MAX(most, id);
        }
    }
    seekers->count = count;
    seekers->least = least;
    seekers->most = most;
}

void gp_join_calls(struct gp_links *links, struct gp_view *view, struct gp_cache *cache) {
    gp_join_correlated(links, view, cache, GP_API);
}

void gp_join_correlated(struct gp_links *links, struct gp_view *view, struct gp_cache *cache,
                        enum gp_kind kind) {
    const struct gp_chunk *chunk = gp_view_chunk(view);
    struct gp_rows rows = gp_view_rows(view);
    struct seekers seekers = {.ids = gp_batch_role(gp_view_batch(view), GP_ROLE_CORRELATION)};
    gather_seekers(&seekers, rows);
    gp_links_begin(links, chunk->rows);
    GP_RESERVE(links->links, rows.count);
    struct gp_chunks all = gp_trace_joinable_chunks(gp_view_trace(view), kind, chunk->process);
    for (size_t i = 0; i < all.count && seekers.count; i++) {
        const struct gp_chunk *calls = &all.items[i];
        if (!is_worth_decoding(calls, &seekers)) {
            continue;
        }
        struct gp_id_index index = gp_cache_index(cache, calls);
        if (index.slots) {
            search(links, &seekers, calls, index);
            gp_links_end_run(links, cache, calls);
        }
    }
}
