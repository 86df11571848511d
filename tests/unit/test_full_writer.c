// A writer that runs out of room counts what it drops, and can still say so in the trace.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace_files.h"

#define ADDED 60000
#define LIMIT (256 << 10)

// Kernels that compress badly, with ever more names and shapes, which outgrow any room kept back.
static void add_kernels(struct gp_writer *writer, int64_t count) {
    uint64_t seed = gp_writer_totals(writer)->bytes;
    for (int64_t i = 0; i < count; i++) {
        char name[32];
        int64_t noise = (int64_t)(next_random_bits(&seed) >> 24);
        snprintf(name, sizeof name, "kernel_%lx", (long)noise);
        struct gp_kernel_row kernel = GP_ROW(kernel, .start = i, .duration = noise);
        kernel.name = gp_writer_text(writer, name);
        kernel.shape = gp_define(writer, &GP_ROW(shape, .grid_x = noise));
        gp_write(writer, 0, &kernel);
        if (i % 500 == 499) {
            gp_writer_flush(writer);
        }
    }
}

static struct gp_writer *start(int fd, int64_t size_limit) {
    struct gp_writer *writer = writer_on_file(fd, size_limit);
    gp_define(writer, &GP_ROW(recording, .start = 0));
    gp_define(writer, &GP_ROW(process, .pid = 1));
    return writer;
}

static struct gp_writer_totals finish_full(struct gp_writer *writer, int expected_errno) {
    struct gp_error error;
    assert_false(gp_writer_finish(writer, &error));
    assert_string_equal(error.message, strerror(expected_errno));
    struct gp_writer_totals totals = *gp_writer_totals(writer);
    gp_writer_free(writer);
    return totals;
}

static struct gp_writer_totals explain_and_finish(struct gp_writer *writer, int expected_errno) {
    int64_t dropped = gp_writer_totals(writer)->dropped[GP_KERNEL];
    gp_note(writer, &GP_ROW(loss, .cause = gp_writer_text(writer, "no room"), .count = dropped));
    gp_note(writer, &GP_ROW(recording, .id = 0, .ending = gp_writer_text(writer, "stopped")));
    return finish_full(writer, expected_errno);
}

static void assert_accounts_for_everything(int fd, const struct gp_writer_totals *totals) {
    struct gp_trace *trace = trace_of_files(&fd, 1);
    struct gp_buffer rows = rows_of_kind(trace, GP_KERNEL);
    const struct gp_kernel_row *kernels = (const struct gp_kernel_row *)rows.bytes;
    size_t count = rows.size / sizeof *kernels;
    assert_in_range(count, 1, ADDED - 1);
    assert_int_equal(count, totals->written[GP_KERNEL]);
    for (size_t i = 0; i < count; i++) {
        assert_int_not_equal(kernels[i].name, GP_NULL);
        assert_int_equal(GP_GET(trace, shape, kernels[i].shape)->grid_x, kernels[i].duration);
    }
    assert_true(file_is_sound(trace, 0));
    assert_int_equal(gp_trace_file_health(trace, 0).size, totals->bytes);
    assert_int_equal(count + GP_GET(trace, loss, 0)->count, ADDED);
    assert_string_equal(gp_trace_text(trace, GP_GET(trace, loss, 0)->cause), "no room");
    assert_string_equal(gp_trace_text(trace, GP_GET(trace, recording, 0)->ending), "stopped");
    free(rows.bytes);
    gp_trace_close(trace);
}

static void at_the_size_limit_written_and_lost_add_up(void **state) {
    (void)state;
    int fd = memory_file_of("", 0);
    struct gp_writer *writer = start(fd, LIMIT);
    add_kernels(writer, ADDED);
    struct gp_writer_totals totals = explain_and_finish(writer, EFBIG);
    assert_in_range(totals.bytes, LIMIT / 2, LIMIT);
    assert_accounts_for_everything(fd, &totals);
}

static void the_file_size_rlimit_is_kept_to_and_raises_no_signal(void **state) {
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, before.rlim_max}), 0);
    int fd = memory_file_of("", 0);
    struct gp_writer *writer = start(fd, 0);
    add_kernels(writer, ADDED);
    struct gp_writer_totals totals = explain_and_finish(writer, EFBIG);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_accounts_for_everything(fd, &totals);
}

// A limit that is lowered behind the writer's back cuts a write short, as a full disk does.
static void a_write_that_stops_halfway_is_taken_back(void **state) {
    (void)state;
    int fd = memory_file_of("", 0);
    struct gp_writer *writer = start(fd, 0);
    add_kernels(writer, 1000);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    struct rlimit lowered = {gp_writer_totals(writer)->bytes + 100, before.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &lowered), 0);
    add_kernels(writer, ADDED - 1000);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_DFL);
    struct gp_writer_totals totals = explain_and_finish(writer, EFBIG);
    assert_accounts_for_everything(fd, &totals);
}

static void a_file_that_takes_no_more_writes_stays_open_and_readable(void **state) {
    (void)state;
    int fd = memory_file_of("", 0);
    struct gp_writer *writer = start(fd, 0);
    add_kernels(writer, 1000);
    assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE), 0);
    add_kernels(writer, 500);
    struct gp_writer_totals totals = explain_and_finish(writer, EPERM);
    assert_int_equal(totals.dropped[GP_KERNEL], 500);
    struct gp_trace *trace = trace_of_files(&fd, 1);
    assert_int_equal(gp_trace_count(trace, GP_KERNEL), 1000);
    assert_false(gp_trace_file_health(trace, 0).is_closed);
    gp_trace_close(trace);
}

static void a_trace_that_does_not_say_what_it_lacks_is_not_closed(void **state) {
    (void)state;
    int fd = memory_file_of("", 0);
    struct gp_writer *writer = start(fd, GP_SMALLEST_SIZE_LIMIT);
    add_kernels(writer, 10000);
    finish_full(writer, EFBIG);
    struct gp_trace *trace = trace_of_files(&fd, 1);
    assert_false(gp_trace_file_health(trace, 0).is_closed);
    gp_trace_close(trace);
}

static void a_disk_that_is_full_from_the_start_is_an_error(void **state) {
    (void)state;
    int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
    struct gp_error error;
    assert_null(gp_writer_create(fd, 0, &error));
    assert_string_equal(error.message, strerror(ENOSPC));
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_the_size_limit_written_and_lost_add_up),
        cmocka_unit_test(the_file_size_rlimit_is_kept_to_and_raises_no_signal),
        cmocka_unit_test(a_write_that_stops_halfway_is_taken_back),
        cmocka_unit_test(a_file_that_takes_no_more_writes_stays_open_and_readable),
        cmocka_unit_test(a_trace_that_does_not_say_what_it_lacks_is_not_closed),
        cmocka_unit_test(a_disk_that_is_full_from_the_start_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
