// The time-order merge, on chunks that all overlap.
#include <unistd.h>

#include "events/merge.h"
#include "trace_files.h"

enum {
    CHUNKS = 60,
    ROWS_PER_CHUNK = 200,
    ROWS = CHUNKS * ROWS_PER_CHUNK
};

// Kernels and calls at random times with many ties. A row's correlation id is its position.
static struct gp_trace *overlapping_trace(int64_t *starts) {
    int fd = memory_file_of("", 0);
    struct gp_writer *writer = writer_on_file(fd, 0);
    int64_t process = gp_define(writer, &GP_ROW(process, .pid = 1));
    uint64_t seed = 1;
    for (int64_t id = 0; id < ROWS; id++) {
        starts[id] = id % 97 == 0 ? GP_NULL : (int64_t)(next_random_bits(&seed) % 1000);
        int64_t duration = id % 89 == 0 ? GP_NULL : (int64_t)(next_random_bits(&seed) % 50);
        if (id / ROWS_PER_CHUNK % 2) {
            gp_write(writer, process,
                     &GP_ROW(kernel, .start = starts[id], .duration = duration, .correlation = id));
        } else {
            gp_write(writer, process,
                     &GP_ROW(api, .start = starts[id], .duration = duration, .correlation = id));
        }
        if ((id + 1) % ROWS_PER_CHUNK == 0) {
            gp_writer_flush(writer);
        }
    }
    finish_and_free_writer(writer);
    return trace_of_files(&fd, 1);
}

// Checks that each row comes once and in order, and returns the most bytes that were held.
static size_t check_merge(size_t buffer_bytes) {
    int64_t *starts = gp_allocate(ROWS, sizeof *starts);
    bool *is_seen = gp_allocate(ROWS, sizeof *is_seen);
    struct gp_trace *trace = overlapping_trace(starts);
    assert_int_equal(gp_trace_all_chunks(trace).count, CHUNKS);
    struct gp_error error;
    struct gp_selection *selection =
        gp_selection_create(trace, &(struct gp_selection_request){0}, &error);
    struct gp_merge *merge = gp_merge_create(&(struct gp_merge_options){
        .selection = selection, .kinds = GP_EVERY_KIND, .buffer_bytes = buffer_bytes});

    size_t count = 0;
    struct gp_event previous = {.start_ns = -1};
    for (const struct gp_event *event; (event = gp_merge_next(merge)); count++) {
        int64_t id = event->fields[gp_field_with_role(event->kind, GP_ROLE_CORRELATION)];
        assert_false(is_seen[id]);
        is_seen[id] = true;
        assert_int_equal(event->start_ns, starts[id]);
        if (event->start_ns != GP_NULL) {
            assert_true(previous.start_ns != GP_NULL && previous.start_ns <= event->start_ns);
            assert_true(previous.start_ns < event->start_ns ||
                        previous.duration_ns >= event->duration_ns);
        }
        previous = *event;
    }
    assert_int_equal(count, ROWS);

    size_t peak_bytes = gp_merge_peak_bytes(merge);
    gp_merge_free(merge);
    gp_selection_free(selection);
    gp_trace_close(trace);
    free(is_seen);
    free(starts);
    return peak_bytes;
}

static void every_row_comes_once_by_start_with_the_longest_first(void **state) {
    (void)state;
    assert_true(check_merge(0) > 500000);
}

static void a_small_budget_is_kept_to_and_loses_nothing(void **state) {
    (void)state;
    assert_in_range(check_merge(40000), 1, 40000);
}

static void with_no_budget_each_cursor_holds_one_row(void **state) {
    (void)state;
    assert_in_range(check_merge(1), 1, CHUNKS * sizeof(struct gp_kernel_row));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_comes_once_by_start_with_the_longest_first),
        cmocka_unit_test(a_small_budget_is_kept_to_and_loses_nothing),
        cmocka_unit_test(with_no_budget_each_cursor_holds_one_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
