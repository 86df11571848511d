// What the writer is given, the reader gives back: from one file, and from several as one.
#include "gpuperf/clock.h"
#include "trace_files.h"

struct file {
    int fd;
    struct gp_writer *writer;
    int64_t process;
};

// `boot` may be NULL.
static struct file start_file(const char *boot, int64_t start_ns, int64_t wall_clock_ns) {
    struct file file = {.fd = memory_file_of("", 0)};
    file.writer = writer_on_file(file.fd, 0);
    int64_t recording =
        gp_define(file.writer, &GP_ROW(recording, .boot = gp_writer_text(file.writer, boot),
                                       .start = start_ns, .wall_clock = wall_clock_ns));
    file.process = gp_define(file.writer, &GP_ROW(process, .recording = recording));
    return file;
}

static struct gp_trace *finish_and_open(const struct file *files, size_t count) {
    int fds[4];
    for (size_t i = 0; i < count; i++) {
        finish_and_free_writer(files[i].writer);
        fds[i] = files[i].fd;
    }
    return trace_of_files(fds, count);
}

// Adds a row whose values all differ, with references to the first definition of each kind.
static void add_numbered_row(struct file *file, enum gp_kind kind, int64_t number, int64_t *row) {
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        bool is_reference = gp_is_reference(gp_kinds[kind].fields[field].type);
        bool is_null =
            (number + field) % 7 == 0 && gp_kinds[kind].fields[field].role != GP_ROLE_START;
        row[field] = is_null ? GP_NULL : is_reference ? 0 : 1000 * number + 30 * (int)kind + field;
    }
    if (kind == GP_STACK) {
        row[GP_FIELD(stack, parent)] = number ? number - 1 : GP_NULL;
        row[GP_FIELD(stack, frame)] = number;
    }
    if (gp_kinds[kind].class == GP_CLASS_DEFINITION) {
        gp_writer_define(file->writer, kind, row);
    } else {
        gp_writer_add(file->writer, kind, gp_is_streamed(kind) ? file->process : GP_NULL, row);
    }
}

static void every_field_of_every_kind_comes_back(void **state) {
    (void)state;
    const size_t count = 20;
    struct file file = {.fd = memory_file_of("", 0)};
    struct gp_buffer written[GP_KIND_COUNT] = {0};
    file.writer = writer_on_file(file.fd, 0);
    for (int kind = GP_RECORDING; kind < GP_KIND_COUNT; kind++) {
        size_t size = gp_kinds[kind].field_count * sizeof(int64_t);
        // Devices that name one text as their UUID would be one device.
        for (size_t number = 0; number < (kind == GP_DEVICE ? 1 : count); number++) {
            add_numbered_row(&file, kind, (int64_t)number,
                             (int64_t *)gp_buffer_extend(&written[kind], size));
        }
    }
    struct gp_trace *trace = finish_and_open(&file, 1);
    for (int kind = GP_RECORDING; kind < GP_KIND_COUNT; kind++) {
        struct gp_buffer streamed = rows_of_kind(trace, kind);
        const void *rows = gp_is_streamed(kind) ? streamed.bytes : gp_trace_row(trace, kind, 0);
        assert_int_equal(gp_trace_count(trace, kind), kind == GP_DEVICE ? 1 : count);
        assert_memory_equal(rows, written[kind].bytes, written[kind].size);
        free(streamed.bytes);
        free(written[kind].bytes);
    }
    assert_true(file_is_sound(trace, 0));
    gp_trace_close(trace);
}

static void rows_are_ordered_by_start_and_their_chunk_gives_their_bounds(void **state) {
    (void)state;
    struct file file = start_file(NULL, 5, GP_NULL);
    gp_write(file.writer, 0, &GP_ROW(kernel, .start = 30, .duration = 5, .correlation = 9));
    gp_write(file.writer, 0, &GP_ROW(kernel, .start = 10, .duration = 90, .correlation = 4));
    gp_write(file.writer, 0, &GP_ROW(kernel, .correlation = 6));
    gp_write(file.writer, 0, &GP_ROW(kernel, .start = 20));
    struct gp_trace *trace = finish_and_open(&file, 1);

    const struct gp_chunk *chunk = gp_trace_chunks(trace, GP_KERNEL).items;
    assert_int_equal(chunk->untimed, 2);
    assert_int_equal(chunk->first_ns, 10);
    assert_int_equal(chunk->last_ns, 100);
    assert_int_equal(chunk->least_correlation, 4);
    assert_int_equal(chunk->most_correlation, 9);
    assert_int_equal(gp_trace_start_ns(trace), 5);
    assert_int_equal(gp_trace_end_ns(trace), 100);
    struct gp_batch *batch = gp_batch_create(trace);
    const int64_t starts[] = {GP_NULL, 10, 20, 30};
    assert_true(gp_batch_load(batch, chunk));
    assert_memory_equal(gp_batch_role(batch, GP_ROLE_START), starts, sizeof starts);
    assert_false(gp_batch_has(batch, GP_FIELD(kernel, shape)));
    gp_batch_free(batch);
    gp_trace_close(trace);
}

static void impossible_values_become_unknown_and_harm_no_other_row(void **state) {
    (void)state;
    struct file file = start_file(NULL, 0, GP_NULL);
    gp_write(file.writer, 0, &GP_ROW(memset, .start = INT64_MAX, .duration = 1, .name = 99999));
    gp_write(file.writer, 0, &GP_ROW(memset, .start = 10, .duration = -5, .bytes = -1));
    gp_write(file.writer, 0, &GP_ROW(memset, .start = 20, .duration = 3));
    gp_write(file.writer, 0, &GP_ROW(memset, .start = GP_TIME_LIMIT - 1, .duration = 2));
    const struct gp_memset_row expected[] = {
        GP_ROW(memset, .duration = 1),
        GP_ROW(memset, .start = 10),
        GP_ROW(memset, .start = 20, .duration = 3),
        GP_ROW(memset, .start = GP_TIME_LIMIT - 1),
    };
    struct gp_trace *trace = finish_and_open(&file, 1);
    struct gp_buffer rows = rows_of_kind(trace, GP_MEMSET);
    assert_memory_equal(rows.bytes, expected, sizeof expected);
    assert_true(file_is_sound(trace, 0));
    free(rows.bytes);
    gp_trace_close(trace);
}

static void each_process_has_chunks_of_its_own(void **state) {
    (void)state;
    struct file file = start_file(NULL, 0, GP_NULL);
    int64_t other = gp_define(file.writer, &GP_ROW(process, .pid = 2));
    for (int64_t i = 0; i < 3 * (GP_CHUNK_ROWS + 1); i++) {
        gp_write(file.writer, i % 3 ? other : file.process, &GP_ROW(api, .start = i));
    }
    struct gp_trace *trace = finish_and_open(&file, 1);
    assert_int_equal(gp_trace_count(trace, GP_API), 3 * (GP_CHUNK_ROWS + 1));
    assert_int_equal(gp_trace_process_chunks(trace, GP_API, file.process).count, 2);
    assert_int_equal(gp_trace_process_chunks(trace, GP_API, other).count, 3);
    assert_int_equal(gp_trace_process_chunks(trace, GP_KERNEL, other).count, 0);
    gp_trace_close(trace);
}

static void an_index_may_take_more_than_one_chunk(void **state) {
    (void)state;
    struct file file = start_file(NULL, 0, GP_NULL);
    for (int64_t i = 0; i <= GP_CHUNK_ROWS; i++) {
        gp_write(file.writer, file.process, &GP_ROW(mark, .start = i));
        gp_writer_flush(file.writer);
    }
    struct gp_trace *trace = finish_and_open(&file, 1);
    assert_int_equal(gp_trace_chunks(trace, GP_MARK).count, GP_CHUNK_ROWS + 1);
    assert_true(file_is_sound(trace, 0));
    gp_trace_close(trace);
}

static void texts_may_be_empty_binary_or_too_long(void **state) {
    (void)state;
    struct file file = start_file(NULL, 0, GP_NULL);
    char *too_long = gp_allocate(GP_LONGEST_STRING + 9, 1);
    int64_t empty = gp_writer_text(file.writer, "");
    int64_t binary = gp_writer_bytes(file.writer, "a\0\xff", 3);
    int64_t cut = gp_writer_bytes(file.writer, too_long, GP_LONGEST_STRING + 9);
    int64_t after = gp_writer_text(file.writer, "after");
    free(too_long);
    struct gp_trace *trace = finish_and_open(&file, 1);
    assert_string_equal(gp_trace_text(trace, empty), "");
    assert_memory_equal(gp_trace_text(trace, binary), "a\0\xff", 4);
    assert_int_equal(gp_trace_text_size(trace, cut), GP_LONGEST_STRING);
    assert_int_equal(gp_trace_find_text(trace, "after"), after);
    assert_int_equal(gp_trace_find_text(trace, "absent"), -1);
    gp_trace_close(trace);
}

static void an_update_changes_only_the_fields_that_it_knows(void **state) {
    (void)state;
    struct file file = start_file(NULL, 0, GP_NULL);
    int64_t old_name = gp_writer_text(file.writer, "python");
    int64_t thread = gp_define(file.writer, &GP_ROW(thread, .tid = 7, .name = old_name));
    gp_writer_flush(file.writer);
    gp_note(file.writer,
            &GP_ROW(thread, .id = thread, .name = gp_writer_text(file.writer, "loader")));
    struct gp_trace *trace = finish_and_open(&file, 1);
    assert_int_equal(gp_trace_count(trace, GP_THREAD), 1);
    assert_int_equal(GP_GET(trace, thread, thread)->tid, 7);
    assert_string_equal(gp_trace_text(trace, GP_GET(trace, thread, thread)->name), "loader");
    gp_trace_close(trace);
}

static void flushed_rows_are_readable_before_the_trace_is_finished(void **state) {
    (void)state;
    struct file file = start_file(NULL, 0, GP_NULL);
    gp_write(file.writer, file.process, &GP_ROW(mark, .start = 1));
    gp_writer_flush(file.writer);
    gp_write(file.writer, file.process, &GP_ROW(mark, .start = 2));
    gp_writer_free(file.writer);
    struct gp_trace *trace = trace_of_files(&file.fd, 1);
    assert_int_equal(gp_trace_count(trace, GP_MARK), 1);
    assert_false(gp_trace_file_health(trace, 0).is_closed);
    gp_trace_close(trace);
}

static void add_kernel(struct file *file, const char *name, const char *uuid, int64_t start_ns) {
    struct gp_writer *writer = file->writer;
    int64_t device = gp_define(writer, &GP_ROW(device, .uuid = gp_writer_text(writer, uuid)));
    struct gp_kernel_row kernel = GP_ROW(kernel, .start = start_ns, .duration = 1);
    kernel.name = gp_writer_text(writer, name);
    kernel.stream = gp_define(writer, &GP_ROW(stream, .process = file->process, .device = device));
    kernel.shape = gp_define(writer, &GP_ROW(shape, .grid_x = 8));
    gp_write(writer, file->process, &kernel);
}

static void files_share_texts_shapes_and_devices_but_not_processes(void **state) {
    (void)state;
    struct file files[] = {start_file(NULL, 0, GP_NULL), start_file(NULL, 0, GP_NULL)};
    add_kernel(&files[0], "gemm", "GPU-a", 1);
    add_kernel(&files[0], "relu", NULL, 2);
    add_kernel(&files[1], "relu", NULL, 1);
    add_kernel(&files[1], "gemm", "GPU-a", 2);
    struct gp_trace *trace = finish_and_open(files, 2);
    struct gp_buffer rows = rows_of_kind(trace, GP_KERNEL);
    const struct gp_kernel_row *kernels = (const struct gp_kernel_row *)rows.bytes;

    assert_int_equal(gp_trace_count(trace, GP_SHAPE), 1);
    assert_int_equal(gp_trace_count(trace, GP_PROCESS), 2);
    const char *names[] = {"gemm", "relu", "relu", "gemm"};
    const int64_t devices[] = {0, 1, 2, 0}; // With no UUID, two devices cannot be told to be one.
    for (int i = 0; i < 4; i++) {
        assert_int_equal(kernels[i].name, gp_trace_find_text(trace, names[i]));
        assert_int_equal(GP_GET(trace, stream, kernels[i].stream)->device, devices[i]);
        assert_int_equal(GP_GET(trace, stream, kernels[i].stream)->process, i / 2);
    }
    free(rows.bytes);
    gp_trace_close(trace);
}

static void files_are_aligned_by_their_boot_or_else_their_wall_clock(void **state) {
    (void)state;
    const int64_t noon = 1700000000 * GP_SECOND;
    struct file files[] = {
        start_file("boot a", 1000, noon),
        start_file("boot a", 2000, noon + 5), // The wall clock was set back in between.
        start_file("boot b", 70, noon + 300),
        start_file("boot b", 80, noon + 999),
    };
    const int64_t own_ns[] = {1001, 2001, 71, 81};
    const int64_t expected_ns[] = {1001, 2001, 1301, 1311};
    for (int i = 0; i < 4; i++) {
        add_kernel(&files[i], "gemm", NULL, own_ns[i]);
    }
    struct gp_trace *trace = finish_and_open(files, 4);
    struct gp_buffer rows = rows_of_kind(trace, GP_KERNEL);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(((const struct gp_kernel_row *)rows.bytes)[i].start, expected_ns[i]);
        assert_int_equal(GP_GET(trace, recording, i)->start, expected_ns[i] - 1);
        assert_true(file_is_sound(trace, i));
    }
    free(rows.bytes);
    gp_trace_close(trace);
}

// The writer emits definitions in the order of their kinds, and the reader resolves them at once.
static void definitions_refer_only_to_earlier_kinds(void **state) {
    (void)state;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        const struct gp_kind_info *info = &gp_kinds[kind];
        bool is_definition = info->class == GP_CLASS_DEFINITION;
        assert_int_equal(info->fields[0].role == GP_ROLE_ID, is_definition);
        for (int field = 0; field < info->field_count; field++) {
            assert_int_equal(gp_field_with_id(kind, info->fields[field].id), field);
            assert_true(!is_definition ||
                        (int)gp_types[info->fields[field].type].refers_to <= kind);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_of_every_kind_comes_back),
        cmocka_unit_test(rows_are_ordered_by_start_and_their_chunk_gives_their_bounds),
        cmocka_unit_test(impossible_values_become_unknown_and_harm_no_other_row),
        cmocka_unit_test(each_process_has_chunks_of_its_own),
        cmocka_unit_test(an_index_may_take_more_than_one_chunk),
        cmocka_unit_test(texts_may_be_empty_binary_or_too_long),
        cmocka_unit_test(an_update_changes_only_the_fields_that_it_knows),
        cmocka_unit_test(flushed_rows_are_readable_before_the_trace_is_finished),
        cmocka_unit_test(files_share_texts_shapes_and_devices_but_not_processes),
        cmocka_unit_test(files_are_aligned_by_their_boot_or_else_their_wall_clock),
        cmocka_unit_test(definitions_refer_only_to_earlier_kinds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
