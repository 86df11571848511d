// Turns the links that a join found into columns.
#include "join.h"

GP_VECTORISED static void clear_column(struct gp_links *links, int field) {
    int64_t *values = GP_RESERVE(links->columns[field], links->rows);
    for (size_t row = 0, count = links->rows; row < count; row++) {
        values[row] = GP_NULL;
    }
    links->filled |= 1U << field;
}

static void copy_run(struct gp_links *links, struct gp_cache *cache, size_t run, int field) {
    struct gp_batch *batch = gp_cache_batch(cache, links->runs.items[run].chunk);
    if (!batch) {
        return;
    }
    const int64_t *source = gp_batch_column(batch, field);
    int64_t *values = links->columns[field].items;
    const struct gp_link *link = links->links.items + (run ? links->runs.items[run - 1].end : 0);
    for (const struct gp_link *end = links->links.items + links->runs.items[run].end; link < end;
         link++) {
        values[link->row] = source[link->target];
    }
}

void gp_links_begin(struct gp_links *links, size_t rows) {
    links->links.count = 0;
    links->runs.count = 0;
    links->rows = rows;
    links->filled = 0;
    links->is_joined = true;
    for (uint32_t fields = links->wanted; fields; fields &= fields - 1) {
        clear_column(links, __builtin_ctz(fields));
    }
}

size_t gp_links_run_start(const struct gp_links *links) {
    return links->runs.count ? links->runs.items[links->runs.count - 1].end : 0;
}

void gp_links_end_run(struct gp_links *links, struct gp_cache *cache,
                      const struct gp_chunk *chunk) {
    if (links->links.count == gp_links_run_start(links)) {
        return;
    }
    GP_PUSH(links->runs, (struct gp_link_run){chunk, links->links.count});
    for (uint32_t fields = links->filled; fields; fields &= fields - 1) {
        copy_run(links, cache, links->runs.count - 1, __builtin_ctz(fields));
    }
}

const int64_t *gp_links_column(struct gp_links *links, struct gp_cache *cache, int field) {
    if (!(links->filled & 1U << field)) {
        clear_column(links, field);
        for (size_t run = 0; run < links->runs.count; run++) {
            copy_run(links, cache, run, field);
        }
    }
    return links->columns[field].items;
}

void gp_links_free(struct gp_links *links) {
    for (int field = 0; field < GP_MOST_FIELDS; field++) {
        free(links->columns[field].items);
    }
    free(links->links.items);
    free(links->runs.items);
}
