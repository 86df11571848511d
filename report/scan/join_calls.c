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

static void search(struct gp_links *links, struct seekers *seekers, const struct gp_chunk *calls,
                   struct gp_id_index index) {
    struct gp_link *next = links->links.items + links->links.count;
    size_t left = 0;
    for (size_t i = 0; i < seekers->count; i++) {
        uint16_t row = seekers->rows[i];
        int64_t id = seekers->ids[row];
        uint16_t found = may_hold(calls, id, id) ? index.slots[gp_id_slot(index, id)] : 0;
        if (found) {
            *next++ = (struct gp_link){row, found - 1};
        } else {
            seekers->rows[left++] = row;
        }
    }
    seekers->count = left;
    links->links.count = next - links->links.items;
}

void gp_join_calls(struct gp_links *links, struct gp_view *view, struct gp_cache *cache) {
    gp_join_correlated(links, view, cache, GP_API);
}

void gp_join_correlated(struct gp_links *links, struct gp_view *view, struct gp_cache *cache,
                        enum gp_kind kind) {
    const struct gp_chunk *chunk = gp_view_chunk(view);
    struct gp_rows rows = gp_view_rows(view);
    struct seekers seekers = {.ids = gp_batch_role(gp_view_batch(view), GP_ROLE_CORRELATION),
                              .least = INT64_MAX,
                              .most = GP_NULL};
    for (size_t i = 0; i < rows.count; i++) {
        int64_t id = seekers.ids[rows.items[i]];
        if (id != GP_NULL) {
            seekers.rows[seekers.count++] = rows.items[i];
            seekers.least = GP_MIN(seekers.least, id);
            seekers.most = GP_MAX(seekers.most, id);
        }
    }
    gp_links_begin(links, chunk->rows);
    GP_RESERVE(links->links, rows.count);
    struct gp_chunks all = gp_trace_process_chunks(gp_view_trace(view), kind, chunk->process);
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
