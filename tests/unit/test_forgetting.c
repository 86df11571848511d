// What an endless recording forgets, and what it must not.
#include "record/ring/keepsakes.h"
#include "trace_files.h"

static bool has(struct gp_writer *writer, enum gp_kind kind, int64_t id) {
    return gp_catalogue_entry(gp_writer_catalogue(writer), kind, id);
}

static void a_sweep_takes_only_the_leases_that_nothing_needs(void **state) {
    (void)state;
    struct gp_writer *writer = gp_writer_create(-1, 0, &(struct gp_error){0});
    struct gp_catalogue *catalogue = gp_writer_catalogue(writer);
    int64_t stale = gp_writer_lease_text(writer, "stale");
    int64_t used = gp_writer_lease_text(writer, "used");
    int64_t pinned = gp_writer_lease_text(writer, "pinned later");
    int64_t name = gp_writer_lease_text(writer, "a used thread's name");
    int64_t thread = gp_lease(writer, &GP_ROW(thread, .tid = 7));
    gp_note(writer, &GP_ROW(thread, .id = thread, .name = name));
    assert_int_equal(gp_writer_text(writer, "pinned later"), pinned);
    gp_catalogue_use(catalogue, GP_MARK, &GP_ROW(mark, .name = stale), 1, 99);
    gp_catalogue_use(catalogue, GP_MARK, &GP_ROW(mark, .name = used, .thread = thread), 1, 100);

    gp_catalogue_sweep(catalogue, 100);
    assert_false(has(writer, GP_STRING, stale));
    assert_true(has(writer, GP_STRING, pinned) && has(writer, GP_STRING, name));
    assert_int_equal(gp_writer_lease_text(writer, "used"), used);
    assert_true(gp_writer_lease_text(writer, "stale") > name);

    gp_catalogue_sweep(catalogue, 101);
    assert_false(has(writer, GP_THREAD, thread) || has(writer, GP_STRING, name));
    assert_true(has(writer, GP_STRING, pinned));
    gp_writer_free(writer);
}

static void hear(struct gp_keepsakes *kept, enum gp_kind kind, const void *row, int64_t now_ns) {
    struct gp_timed_rows rows =
        gp_timed_rows_of(&GP_ROW(chunk, .kind = kind, .process = 0, .rows = 1), row, now_ns);
    gp_keepsakes_hear(kept, &rows);
}

static void tidy(struct gp_keepsakes *kept, int64_t floor_ns) {
    gp_keepsakes_drop_graphs(kept);
    gp_keepsakes_drop_calls(kept, floor_ns);
    gp_keepsakes_drop_ranges(kept);
}

static void count_row(void *counts, enum gp_kind kind, int64_t process, const void *row) {
    (void)process, (void)row;
    ((size_t *)counts)[kind]++;
}

static void the_graphs_longest_without_a_replay_lose_their_origins_first(void **state) {
    (void)state;
    const int64_t graphs = 300000;
    struct gp_keepsakes *kept = gp_keepsakes_create(0);
    for (int64_t graph = 1; graph <= graphs; graph++) {
        hear(kept, GP_ORIGIN, &GP_ROW(origin, .graph = graph, .correlation = graph), graph);
        gp_keep_call(kept, &GP_ROW(api, .start = graph, .correlation = graph));
    }
    hear(kept, GP_KERNEL, &GP_ROW(kernel, .graph = 1), graphs);
    tidy(kept, graphs + 1);

    size_t counts[GP_KIND_COUNT] = {0};
    gp_keepsakes_visit(kept, count_row, counts);
    assert_int_equal(counts[GP_ORIGIN], 262144);
    assert_int_equal(counts[GP_API], 262144);
    assert_int_equal(kept->origins.items[0].graph, 1);
    assert_int_equal(kept->origins.items[1].graph, graphs - 262142);
    assert_true(kept->lacks_origins);
    gp_keepsakes_free(kept);
}

static void a_freed_allocation_takes_its_call_and_that_calls_range_along(void **state) {
    (void)state;
    struct gp_keepsakes *kept = gp_keepsakes_create(0);
    const int64_t free_name = 1;
    struct gp_allocation_row block =
        GP_ROW(allocation, .start = 11, .correlation = 5, .address = 8);
    gp_keep_allocations(kept, &block, 1, free_name);
    gp_keep_call(kept, &GP_ROW(api, .start = 10, .correlation = 5, .thread = 1));
    gp_keep_call(kept, &GP_ROW(api, .start = 30, .correlation = 6, .thread = 1));
    gp_keep_range(kept, &GP_ROW(range, .start = 5, .duration = 10, .thread = 1));
    gp_keep_range(kept, &GP_ROW(range, .start = 5, .duration = 10, .thread = 2));
    gp_keep_range(kept, &GP_ROW(range, .start = 25, .duration = 10, .thread = 1));
    tidy(kept, 100);
    size_t counts[GP_KIND_COUNT] = {0};
    gp_keepsakes_visit(kept, count_row, counts);
    assert_true(counts[GP_ALLOCATION] == 1 && counts[GP_API] == 1 && counts[GP_RANGE] == 1);

    block.name = free_name;
    gp_keep_allocations(kept, &block, 1, free_name);
    tidy(kept, 200);
    assert_int_equal(gp_keepsakes_count(kept), 0);
    gp_keepsakes_free(kept);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_takes_only_the_leases_that_nothing_needs),
        cmocka_unit_test(the_graphs_longest_without_a_replay_lose_their_origins_first),
        cmocka_unit_test(a_freed_allocation_takes_its_call_and_that_calls_range_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
