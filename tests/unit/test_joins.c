// The joins and the union of busy time against naive ones, on seeded records that arrive in any
// order, in many small chunks, with room in memory for next to nothing.
#include "scan/scan.h"
#include "scene.h"
#include "summary/busy.h"

enum {
    SEEDS = 24,
    CALLS = 300,
    KERNELS = 500,
    RANGES = 80,
    SPAN_NS = 20000,
};

// A row's number is in a field that the joins do not use, so that it can be told from the others.
struct world {
    struct gp_api_row calls[CALLS];        // Numbered by `external`.
    struct gp_kernel_row kernels[KERNELS]; // By `node`.
    struct gp_range_row ranges[RANGES];    // By `external`.
    int64_t operator_source;
};

static int64_t below(uint64_t *random, int64_t bound) {
    return (int64_t)(next_random_bits(random) % (uint64_t)bound);
}

static void invent(struct world *world, struct scene *scene, uint64_t *random) {
    // Ids cross 2^32, and lie either close together or far apart.
    int64_t stride = below(random, 2) ? 1 : 1 + below(random, 1 << 20);
    int64_t first_id = (INT64_C(1) << 32) - stride * CALLS / 2;
    world->operator_source = gp_writer_text(scene->writer, GP_SOURCE_OPERATOR);
    for (int i = 0; i < CALLS; i++) {
        world->calls[i] = GP_ROW(api, .start = below(random, 30) ? below(random, SPAN_NS) : GP_NULL,
                                 .correlation = first_id + stride * i, .external = i,
                                 .thread = scene->threads[below(random, 2)]);
    }
    for (int i = 0; i < KERNELS; i++) {
        int64_t id = first_id + stride * below(random, CALLS + 20);
        world->kernels[i] = GP_ROW(kernel, .start = below(random, SPAN_NS), .node = i,
                                   .duration = below(random, 20) ? below(random, 60) : GP_NULL,
                                   .correlation = below(random, 30) ? id : GP_NULL,
                                   .stream = scene->streams[below(random, 2)]);
    }
    for (int i = 0; i < RANGES; i++) {
        // Starts often tie, and durations never do.
        world->ranges[i] = GP_ROW(range, .start = 200 * below(random, SPAN_NS / 200), .external = i,
                                  .duration = RANGES * below(random, 30) + i,
                                  .thread = scene->threads[below(random, 2)],
                                  .source = below(random, 2) ? world->operator_source : GP_NULL);
    }
}

static void write_shuffled(const struct world *world, struct scene *scene, uint64_t *random) {
    int order[CALLS + KERNELS + RANGES] = {0};
    for (int i = 0; i < (int)GP_COUNT_OF(order); i++) {
        int64_t place = below(random, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    for (size_t i = 0; i < GP_COUNT_OF(order); i++) {
        int n = order[i];
        if (n < CALLS) {
            gp_write(scene->writer, scene->process, &world->calls[n]);
        } else if (n < CALLS + KERNELS) {
            gp_write(scene->writer, scene->process, &world->kernels[n - CALLS]);
        } else {
            gp_write(scene->writer, scene->process, &world->ranges[n - CALLS - KERNELS]);
        }
        if (!below(random, 60)) {
            gp_writer_flush(scene->writer);
        }
    }
}

static const struct gp_api_row *naive_call(const struct world *world, int64_t kernel) {
    for (int i = 0; i < CALLS; i++) {
        if (world->calls[i].correlation == world->kernels[kernel].correlation) {
            return &world->calls[i];
        }
    }
    return NULL;
}

static bool is_around(const struct gp_range_row *range, const struct gp_api_row *call) {
    return call && range->thread == call->thread && range->start <= call->start &&
           call->start < range->start + range->duration;
}

static int64_t naive_innermost(const struct world *world, const struct gp_api_row *call,
                               int64_t source) {
    const struct gp_range_row *best = NULL;
    for (const struct gp_range_row *range = world->ranges; range < world->ranges + RANGES;
         range++) {
        if (is_around(range, call) && (source == GP_NULL || range->source == source) &&
            (!best || range->start > best->start ||
             (range->start == best->start && range->duration < best->duration))) {
            best = range;
        }
    }
    return best ? best->external : GP_NULL;
}

static void mark_enclosing(void *context, struct gp_batch *ranges, size_t range,
                           struct gp_rows rows) {
    int(*visits)[RANGES] = context;
    for (size_t i = 0; i < rows.count; i++) {
        visits[rows.items[i]][gp_batch_column(ranges, GP_FIELD(range, external))[range]]++;
    }
}

static void check_chunk(const struct world *world, struct gp_view *view) {
    const int64_t *kernels = gp_batch_column(gp_view_batch(view), GP_FIELD(kernel, node));
    const int64_t *inner = gp_view_range(view, GP_ANY_RANGE, GP_FIELD(range, external));
    const int64_t *calls = gp_view_call(view, GP_FIELD(api, external));
    const int64_t *operators = gp_view_range(view, GP_OPERATOR_RANGE, GP_FIELD(range, external));
    int(*visits)[RANGES] = gp_allocate(KERNELS, sizeof *visits);
    gp_view_visit_ranges(view, mark_enclosing, visits);
    for (size_t row = 0; row < gp_view_rows(view).count; row++) {
        const struct gp_api_row *call = naive_call(world, kernels[row]);
        assert_int_equal(calls[row], call ? call->external : GP_NULL);
        assert_int_equal(inner[row], naive_innermost(world, call, GP_NULL));
        assert_int_equal(operators[row], naive_innermost(world, call, world->operator_source));
        for (int range = 0; range < RANGES; range++) {
            assert_int_equal(visits[row][range], is_around(&world->ranges[range], call));
        }
    }
    free(visits);
}

static void check_joins(const struct world *world, const struct gp_selection *selection) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    struct gp_cache *cache = gp_cache_create(trace, 1);
    struct gp_view *view = gp_view_create(selection, cache);
    struct gp_chunks chunks = gp_trace_chunks(trace, GP_KERNEL);
    size_t rows = 0;
    assert_true(chunks.count > 3);
    for (size_t i = 0; i < chunks.count; i++) {
        assert_true(gp_view_load(view, &chunks.items[i]));
        check_chunk(world, view);
        rows += gp_view_rows(view).count;
    }
    assert_int_equal(rows, KERNELS);
    gp_view_free(view);
    gp_cache_free(cache);
}

static void check_busy_time(const struct world *world, const struct gp_selection *selection) {
    bool is_busy[SPAN_NS + 100] = {false};
    int64_t expected_ns = 0;
    for (int i = 0; i < KERNELS; i++) {
        for (int64_t ns = 0; ns < world->kernels[i].duration; ns++) {
            expected_ns += !is_busy[world->kernels[i].start + ns];
            is_busy[world->kernels[i].start + ns] = true;
        }
    }
    static const size_t budgets[] = {8, 50, GP_BUSY_STRETCHES};
    for (size_t i = 0; i < GP_COUNT_OF(budgets); i++) {
        struct gp_busy *totals = gp_measure_busy(selection, budgets[i]);
        assert_int_equal(totals[0].busy_ns, expected_ns);
        free(totals);
    }
}

static void for_each_seed(void (*check)(const struct world *, const struct gp_selection *)) {
    struct world *world = gp_allocate(1, sizeof *world);
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        void *scene;
        set_up_scene(&scene);
        invent(world, scene, &random);
        write_shuffled(world, scene, &random);
        struct gp_error error;
        struct gp_selection *selection =
            gp_selection_create(trace_of_scene(scene), &(struct gp_selection_request){0}, &error);
        check(world, selection);
        gp_selection_free(selection);
        tear_down_scene(&scene);
    }
    free(world);
}

static void joins_equal_naive_ones_with_a_cache_of_one_chunk(void **state) {
    (void)state;
    for_each_seed(check_joins);
}

static void busy_time_equals_a_count_of_nanoseconds_however_little_is_held(void **state) {
    (void)state;
    for_each_seed(check_busy_time);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_equal_naive_ones_with_a_cache_of_one_chunk),
        cmocka_unit_test(busy_time_equals_a_count_of_nanoseconds_however_little_is_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
