// Graphs have few nodes beside their replays, so every origin is joined to its call once and kept
// in one sorted table.
#include "origins.h"

#include "gpuperf/memory.h"
#include "memos.h"
#include "scan.h"

struct origin {
    int64_t process;
    int64_t graph;
    int64_t node;
    int64_t since_ns; // An update of the graph gives a node another origin.
    int64_t thread;
    int64_t time_ns;
    int64_t stack;
};

typedef GP_ARRAY(struct origin) origin_table;

struct gp_places gp_places_create(const struct gp_view *view) {
    size_t rows = gp_view_chunk(view)->rows;
    int64_t *values = gp_resize(NULL, 3 * rows, sizeof *values);
    for (size_t i = 0; i < 3 * rows; i++) {
        values[i] = GP_NULL;
    }
    return (struct gp_places){values, values + rows, values + 2 * rows};
}

void gp_places_free(struct gp_places *places) {
    free(places->threads);
}

static int compare_nodes(const struct origin *a, const struct origin *b) {
    if (a->process != b->process) {
        return GP_COMPARE(a->process, b->process);
    }
    return a->graph != b->graph ? GP_COMPARE(a->graph, b->graph) : GP_COMPARE(a->node, b->node);
}

static int compare_origins(const void *left, const void *right) {
    const struct origin *a = left;
    const struct origin *b = right;
    int order = compare_nodes(a, b);
    return order ? order : GP_COMPARE(a->since_ns, b->since_ns);
}

static void gather_origins(const void *context, void *state, struct gp_view *view) {
    (void)context;
    origin_table *table = state;
    const int64_t *threads = gp_view_call(view, GP_FIELD(api, thread));
    const int64_t *times = gp_view_call(view, GP_FIELD(api, start));
    const int64_t *stacks = gp_view_call(view, GP_FIELD(api, stack));
    const struct gp_chunk *chunk = gp_view_chunk(view);
    for (size_t row = 0; row < chunk->rows; row++) {
        struct gp_origin_row origin;
        gp_batch_row(gp_view_batch(view), row, &origin);
        if (times[row] != GP_NULL && origin.node != GP_NULL) {
            GP_PUSH(*table, (struct origin){chunk->process, origin.graph, origin.node, origin.start,
                                            threads[row], times[row], stacks[row]});
        }
    }
}

static void merge_origins(void *context, void *state) {
    origin_table *table = context;
    origin_table *part = state;
    for (size_t i = 0; i < part->count; i++) {
        GP_PUSH(*table, part->items[i]);
    }
    free(part->items);
}

static void *build_table(const struct gp_selection *whole) {
    origin_table *table = gp_allocate(1, sizeof *table);
    gp_scan(whole, &(struct gp_scanner){GP_KIND_BIT(GP_ORIGIN), table, sizeof *table,
                                        gather_origins, merge_origins});
    gp_sort(table->items, table->count, sizeof *table->items, compare_origins);
    return table;
}

static void release_table(void *table) {
    free(((origin_table *)table)->items);
    free(table);
}

// The node's last origin from before the replay, or else its first. NULL if it has none.
static const struct origin *find_origin(const origin_table *table, const struct origin *replay) {
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_origins(&table->items[middle], replay) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low > 0 && compare_nodes(&table->items[low - 1], replay) == 0) {
        return &table->items[low - 1];
    }
    bool has_later = low < table->count && compare_nodes(&table->items[low], replay) == 0;
    return has_later ? &table->items[low] : NULL;
}

bool gp_view_has_origins(const struct gp_view *view) {
    const struct gp_chunk *chunk = gp_view_chunk(view);
    int node = gp_field_with_role(chunk->kind, GP_ROLE_NODE);
    return node >= 0 && gp_batch_has(gp_view_batch(view), node) &&
           gp_trace_process_chunks(gp_view_trace(view), GP_ORIGIN, chunk->process).count;
}

void gp_places_move_to_origins(struct gp_places *places, struct gp_view *view) {
    static const struct gp_memo memo = {GP_MEMO_ORIGINS, build_table, release_table};
    if (!gp_view_has_origins(view)) {
        return;
    }
    const origin_table *table = gp_selection_memo(gp_view_selection(view), &memo);
    const int64_t *graphs = gp_batch_role(gp_view_batch(view), GP_ROLE_GRAPH);
    const int64_t *nodes = gp_batch_role(gp_view_batch(view), GP_ROLE_NODE);
    const int64_t *launches = gp_view_call(view, GP_FIELD(api, start));
    struct origin replay = {.process = gp_view_chunk(view)->process};
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.items[i];
        replay.graph = graphs[row];
        replay.node = nodes[row];
        replay.since_ns = launches[row];
        const struct origin *origin = nodes[row] == GP_NULL ? NULL : find_origin(table, &replay);
        if (origin) {
            places->threads[row] = origin->thread;
            places->times[row] = origin->time_ns;
            places->stacks[row] = origin->stack;
        }
    }
}
