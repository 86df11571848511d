// Finds how long each callback held up its stream, from the end of the work that came before it.
#include "measures.h"

struct turn {
    int64_t stream;
    int64_t start_ns;
    int64_t ready_ns; // When nothing else stood in its way.
    size_t row;
};

struct turns {
    GP_ARRAY(struct turn) list; // By stream, then start.
    int64_t first_ns;
    int64_t last_ns;
};

static int compare_turns(const void *left, const void *right) {
    const struct turn *a = left;
    const struct turn *b = right;
    return a->stream != b->stream ? GP_COMPARE(a->stream, b->stream)
                                  : GP_COMPARE(a->start_ns, b->start_ns);
}

// The stream's first callback to start after that moment, or NULL.
static struct turn *turn_after(const struct turns *turns, int64_t stream, int64_t ns) {
    struct turn moment = {.stream = stream, .start_ns = ns};
    size_t low = 0;
    size_t high = turns->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_turns(&turns->list.items[middle], &moment) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    struct turn *turn = &turns->list.items[low];
    return low < turns->list.count && turn->stream == stream ? turn : NULL;
}

static void wait_for_work(const struct turns *turns, struct gp_batch *work) {
    const int64_t *starts = gp_batch_role(work, GP_ROLE_START);
    const int64_t *durations = gp_batch_role(work, GP_ROLE_DURATION);
    const int64_t *streams = gp_batch_role(work, GP_ROLE_STREAM);
    for (size_t row = 0; row < gp_batch_chunk(work)->rows; row++) {
        struct turn *turn = starts[row] == GP_NULL || durations[row] == GP_NULL
                                ? NULL
                                : turn_after(turns, streams[row], starts[row]);
        if (turn) {
            turn->ready_ns = GP_MAX(turn->ready_ns, starts[row] + durations[row]);
        }
    }
}

static void wait_for_kind(const struct turns *turns, struct gp_view *view, enum gp_kind kind) {
    struct gp_chunks chunks =
        gp_trace_process_chunks(gp_view_trace(view), kind, gp_view_chunk(view)->process);
    for (const struct gp_chunk *chunk = chunks.items; chunk < chunks.items + chunks.count;
         chunk++) {
        bool is_near = chunk->last_ns >= turns->first_ns && chunk->first_ns <= turns->last_ns;
        struct gp_batch *work = is_near ? gp_cache_batch(gp_view_cache(view), chunk) : NULL;
        if (work) {
            wait_for_work(turns, work);
        }
    }
}

const int64_t *gp_view_hold(struct gp_view *view, int64_t *scratch) {
    static const enum gp_kind earlier[] = {GP_KERNEL, GP_MEMCPY, GP_MEMSET, GP_GRAPH, GP_CALLBACK};
    const int64_t *enqueued = gp_view_call(view, GP_FIELD(api, start));
    const int64_t *starts = gp_batch_role(gp_view_batch(view), GP_ROLE_START);
    const int64_t *durations = gp_batch_role(gp_view_batch(view), GP_ROLE_DURATION);
    const int64_t *streams = gp_batch_role(gp_view_batch(view), GP_ROLE_STREAM);
    struct gp_rows rows = gp_view_rows(view);
    struct turns turns = {.first_ns = INT64_MAX, .last_ns = GP_NULL};
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.items[i];
        scratch[row] = GP_NULL;
        if (enqueued[row] != GP_NULL && starts[row] != GP_NULL && durations[row] != GP_NULL &&
            streams[row] != GP_NULL) {
            GP_PUSH(turns.list, (struct turn){streams[row], starts[row], enqueued[row], row});
            turns.first_ns = GP_MIN(turns.first_ns, enqueued[row]);
            turns.last_ns = GP_MAX(turns.last_ns, starts[row]);
        }
    }
    gp_sort(turns.list.items, turns.list.count, sizeof(struct turn), compare_turns);
    for (size_t i = 0; i < GP_COUNT_OF(earlier) && turns.list.count; i++) {
        wait_for_kind(&turns, view, earlier[i]);
    }
    for (size_t i = 0; i < turns.list.count; i++) {
        const struct turn *turn = &turns.list.items[i];
        scratch[turn->row] = GP_MAX(turn->start_ns - turn->ready_ns, 0) + durations[turn->row];
    }
    free(turns.list.items);
    return scratch;
}
