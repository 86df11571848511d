// However a trace is damaged, the reader gives true rows and reports the rest, or refuses it.
#include <unistd.h>

#include "format/sink.h"
#include "tests/fuzz/reseal.h"
#include "trace_files.h"

#define KERNEL_CHUNKS 3
#define KERNELS (2 * KERNEL_CHUNKS)

// Offsets within a chunk's header, and within a column's entry.
enum {
    KIND = 4,
    COLUMN_COUNT = 6,
    ROWS = 12,
    FIRST = 24,
    MOST_CORRELATION = 48
};
enum {
    FIELD_ID = 0,
    ENCODING = 2,
    FLAGS = 3,
    FRAME_SIZE = 4,
    BASE = 8
};

// A trace small enough to damage in every way: a text, a process, and three chunks of two kernels.
struct sample {
    unsigned char bytes[4096];
    size_t size;
    size_t kernels_at[KERNEL_CHUNKS + 1]; // The last is where the index begins.
};

static struct gp_kernel_row true_kernel(int64_t number) {
    return GP_ROW(kernel, .start = 1000 * number, .duration = 10 + number, .correlation = number,
                  .name = 0);
}

static void append(struct gp_sink *sink, struct gp_chunk_builder *builder,
                   struct gp_chunk_input input) {
    struct gp_chunk_row summary = gp_chunk_build(builder, &input);
    assert_int_equal(gp_sink_append(sink, &builder->bytes, summary, GP_ROOM_FOR_INDEX), 0);
}

static struct sample make_sample(void) {
    struct sample sample = {0};
    struct gp_sink sink;
    struct gp_chunk_builder builder = {.seed = 42};
    struct gp_buffer text = {(unsigned char *)"gemm", 4, 4};
    assert_int_equal(gp_sink_start(&sink, memory_file_of("", 0), 0, builder.seed), 0);
    append(&sink, &builder,
           (struct gp_chunk_input){GP_STRING, GP_NULL, (int64_t[]){0, 4}, 1, &text});
    append(&sink, &builder,
           (struct gp_chunk_input){GP_PROCESS, GP_NULL, &GP_ROW(process, .id = 0).id, 1, NULL});
    for (int64_t i = 0; i < KERNEL_CHUNKS; i++) {
        struct gp_kernel_row rows[] = {true_kernel(2 * i), true_kernel(2 * i + 1)};
        sample.kernels_at[i] = sink.size;
        append(&sink, &builder, (struct gp_chunk_input){GP_KERNEL, 0, (int64_t *)rows, 2, NULL});
    }
    sample.kernels_at[KERNEL_CHUNKS] = sink.size;
    assert_int_equal(gp_sink_finish(&sink, &builder), 0);
    sample.size = pread(sink.fd, sample.bytes, sizeof sample.bytes, 0);
    assert_in_range(sample.size, 1, sizeof sample.bytes / 2);
    close(sink.fd);
    free(sink.index.items);
    gp_chunk_builder_free(&builder);
    return sample;
}

struct outcome {
    bool is_refused;
    struct gp_error error;
    bool is_sound;
    struct gp_file_health health;
    size_t kernels;
    size_t unknown_values;
};

// Fails the test if a kernel has a value that is known and wrong, or comes twice.
static void check_kernels(const struct gp_trace *trace, struct outcome *outcome) {
    struct gp_buffer rows = rows_of_kind(trace, GP_KERNEL);
    int64_t previous = -1;
    outcome->kernels = rows.size / sizeof(struct gp_kernel_row);
    for (size_t i = 0; i < outcome->kernels; i++) {
        const struct gp_kernel_row *row = (const struct gp_kernel_row *)rows.bytes + i;
        int64_t number = row->correlation == GP_NULL ? row->start / 1000 : row->correlation;
        struct gp_kernel_row truth = true_kernel(number);
        assert_true(number > previous && number < KERNELS);
        previous = number;
        for (int field = 0; field < gp_kinds[GP_KERNEL].field_count; field++) {
            int64_t value = ((const int64_t *)row)[field];
            if (value != ((const int64_t *)&truth)[field]) {
                assert_int_equal(value, GP_NULL);
                outcome->unknown_values++;
            }
        }
        assert_true(row->name == GP_NULL || strcmp(gp_trace_text(trace, row->name), "gemm") == 0);
    }
    free(rows.bytes);
}

static struct outcome read_sample(const struct sample *sample) {
    struct outcome outcome = {0};
    struct gp_trace *trace = trace_of_bytes(sample->bytes, sample->size, &outcome.error);
    outcome.is_refused = !trace;
    if (trace) {
        check_kernels(trace, &outcome);
        outcome.is_sound = file_is_sound(trace, 0);
        outcome.health = gp_trace_file_health(trace, 0);
        gp_trace_close(trace);
    }
    return outcome;
}

// Sets bytes of the second chunk of kernels as a faulty writer would: under valid checksums.
static struct sample forge(size_t offset, size_t size, uint64_t value) {
    struct sample sample = make_sample();
    store_integer(sample.bytes + sample.kernels_at[1] + offset, size, value);
    reseal_trace(sample.bytes, sample.size);
    return sample;
}

static struct outcome read_forged(size_t offset, size_t size, uint64_t value) {
    struct sample sample = forge(offset, size, value);
    return read_sample(&sample);
}

static size_t entry_of(int field) {
    return GP_CHUNK_HEADER_SIZE + (size_t)field * GP_COLUMN_ENTRY_SIZE;
}

static void the_undamaged_sample_is_sound(void **state) {
    (void)state;
    struct sample sample = make_sample();
    struct outcome outcome = read_sample(&sample);
    assert_true(outcome.is_sound);
    assert_int_equal(outcome.kernels, KERNELS);
    assert_int_equal(outcome.unknown_values, 0);
}

static void a_cut_at_any_byte_keeps_the_chunks_before_it(void **state) {
    (void)state;
    struct sample sample = make_sample();
    while (sample.size-- > 0) {
        size_t whole_chunks = 0;
        for (int i = 1; i <= KERNEL_CHUNKS; i++) {
            whole_chunks += sample.kernels_at[i] <= sample.size;
        }
        struct outcome outcome = read_sample(&sample);
        assert_int_equal(outcome.is_refused, sample.size < GP_FILE_HEADER_SIZE);
        assert_false(outcome.is_sound);
        assert_int_equal(outcome.kernels, 2 * whole_chunks);
        assert_int_equal(outcome.unknown_values, 0);
    }
}

static void any_flipped_bit_is_noticed_and_costs_at_most_its_chunk(void **state) {
    (void)state;
    struct sample sample = make_sample();
    for (size_t bit = 0; bit < 8 * sample.size; bit++) {
        size_t at = bit / 8;
        sample.bytes[at] ^= 1 << bit % 8;
        struct outcome outcome = read_sample(&sample);
        sample.bytes[at] ^= 1 << bit % 8;
        bool is_in_kernels = at >= sample.kernels_at[0] && at < sample.kernels_at[KERNEL_CHUNKS];
        assert_false(outcome.is_sound);
        assert_int_equal(outcome.is_refused, at < GP_FILE_HEADER_SIZE);
        assert_true(outcome.is_refused || outcome.kernels == KERNELS - 2 * (size_t)is_in_kernels);
    }
}

static void any_run_of_bytes_removed_from_the_middle_is_noticed(void **state) {
    (void)state;
    const struct sample whole = make_sample();
    size_t from = whole.kernels_at[0];
    for (size_t removed = 1; from + removed <= whole.size; removed++) {
        struct sample sample = whole;
        sample.size -= removed;
        memcpy(sample.bytes + from, whole.bytes + from + removed, sample.size - from);
        struct outcome outcome = read_sample(&sample);
        assert_false(outcome.is_sound);
        assert_true(from + removed > whole.kernels_at[1] || outcome.kernels == KERNELS - 2);
    }
}

static void a_chunk_written_over_another_does_not_count_twice(void **state) {
    (void)state;
    struct sample sample = make_sample();
    memcpy(sample.bytes + sample.kernels_at[1], sample.bytes + sample.kernels_at[0],
           sample.kernels_at[1] - sample.kernels_at[0]);
    struct outcome outcome = read_sample(&sample);
    assert_int_equal(outcome.kernels, KERNELS - 2);
    assert_int_equal(outcome.health.damaged_rows, 2);
}

static void a_file_appended_to_itself_does_not_count_twice(void **state) {
    (void)state;
    struct sample sample = make_sample();
    memcpy(sample.bytes + sample.size, sample.bytes, sample.size);
    sample.size *= 2;
    struct outcome outcome = read_sample(&sample);
    assert_int_equal(outcome.kernels, KERNELS);
    assert_false(outcome.is_sound);
}

static void huge_lengths_cost_only_their_chunk(void **state) {
    (void)state;
    const struct outcome outcomes[] = {
        read_forged(BODY_SIZE_OFFSET, 4, UINT32_MAX),
        read_forged(BODY_SIZE_OFFSET, 4, GP_LARGEST_BODY),
        read_forged(ROWS, 4, UINT32_MAX),
        read_forged(COLUMN_COUNT, 2, UINT16_MAX),
        read_forged(entry_of(0) + FRAME_SIZE, 4, UINT32_MAX),
    };
    for (size_t i = 0; i < GP_COUNT_OF(outcomes); i++) {
        assert_int_equal(outcomes[i].kernels, KERNELS - 2);
        assert_int_equal(outcomes[i].health.damaged_chunks, 1);
    }
}

static void a_header_that_disagrees_with_the_index_costs_its_chunk(void **state) {
    (void)state;
    assert_int_equal(read_forged(FIRST, 8, 1).health.damaged_rows, 2);
    assert_int_equal(read_forged(MOST_CORRELATION, 8, 99).health.damaged_rows, 2);
}

static void a_malformed_column_is_unknown_and_reported(void **state) {
    (void)state;
    size_t start = entry_of(GP_FIELD(kernel, start));
    size_t correlation = entry_of(GP_FIELD(kernel, correlation));
    const struct outcome outcomes[] = {
        read_forged(start + ENCODING, 1, 9),       read_forged(start + FLAGS, 1, 9),
        read_forged(start + FLAGS, 1, 3),          read_forged(start + BASE, 8, 1),
        read_forged(correlation + FLAGS, 1, 0x11), read_forged(correlation + BASE, 8, 77),
    };
    for (size_t i = 0; i < GP_COUNT_OF(outcomes); i++) {
        assert_int_equal(outcomes[i].unknown_values, 2);
        assert_int_equal(outcomes[i].health.damaged_chunks, 1);
    }
}

static void starts_are_unknown_when_the_durations_they_build_on_are(void **state) {
    (void)state;
    struct outcome outcome = read_forged(entry_of(GP_FIELD(kernel, duration)) + ENCODING, 1, 9);
    assert_int_equal(outcome.unknown_values, 4);
    assert_false(outcome.is_sound);
}

static void a_field_from_a_later_version_is_skipped(void **state) {
    (void)state;
    struct outcome outcome =
        read_forged(entry_of(GP_FIELD(kernel, correlation)) + FIELD_ID, 2, 900);
    assert_int_equal(outcome.kernels, KERNELS);
    assert_int_equal(outcome.unknown_values, 2);
    assert_true(outcome.is_sound);
}

static void a_kind_from_a_later_version_is_counted_and_skipped(void **state) {
    (void)state;
    struct sample sample = forge(KIND, 2, 900);
    sample.size = sample.kernels_at[KERNEL_CHUNKS];
    struct outcome outcome = read_sample(&sample);
    assert_int_equal(outcome.kernels, KERNELS - 2);
    assert_int_equal(outcome.health.unknown_rows, 2);
    assert_int_equal(outcome.health.damaged_chunks, 0);
}

static void a_later_format_version_is_refused_with_the_remedy(void **state) {
    (void)state;
    struct sample sample = make_sample();
    gp_put_file_header(sample.bytes, &(struct gp_file_header){.version = 2, .seed = 42});
    assert_string_equal(read_sample(&sample).error.message,
                        "test.gpuperf is in format version 2, and this gpuperf reads version 1; "
                        "use a newer gpuperf");
}

static void texts_before_a_malformed_one_are_still_counted(void **state) {
    (void)state;
    struct gp_sink sink;
    struct gp_chunk_builder builder = {0};
    struct gp_buffer text = {(unsigned char *)"gemm", 4, 4};
    const int64_t ids_and_lengths[] = {0, 4, 1, 999};
    assert_int_equal(gp_sink_start(&sink, memory_file_of("", 0), 0, builder.seed), 0);
    append(&sink, &builder, (struct gp_chunk_input){GP_STRING, GP_NULL, ids_and_lengths, 2, &text});
    struct gp_trace *trace = trace_of_files(&sink.fd, 1);
    assert_int_equal(gp_trace_count(trace, GP_STRING), 1);
    assert_int_equal(gp_trace_file_health(trace, 0).damaged_chunks, 1);
    gp_trace_close(trace);
    gp_chunk_builder_free(&builder);
    free(sink.index.items);
}

static void a_small_file_cannot_define_gigabytes(void **state) {
    (void)state;
    struct gp_sink sink;
    struct gp_chunk_builder builder = {0};
    int64_t *zeros = gp_allocate(GP_CHUNK_ROWS, sizeof(struct gp_anchor_row));
    assert_int_equal(gp_sink_start(&sink, memory_file_of("", 0), 0, builder.seed), 0);
    struct gp_chunk_input input = {GP_ANCHOR, GP_NULL, zeros, GP_CHUNK_ROWS, NULL};
    struct gp_chunk_row summary = gp_chunk_build(&builder, &input);
    for (int i = 0; i < 5000; i++) {
        assert_int_equal(gp_sink_append(&sink, &builder.bytes, summary, GP_ROOM_FOR_INDEX), 0);
    }
    struct gp_error error;
    assert_null(gp_trace_open(&(struct gp_trace_source){"bomb", sink.fd}, 1, &error));
    assert_string_equal(error.message, "bomb defines more than a trace of its size can");
    gp_chunk_builder_free(&builder);
    free(sink.index.items);
    free(zeros);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_undamaged_sample_is_sound),
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_chunks_before_it),
        cmocka_unit_test(any_flipped_bit_is_noticed_and_costs_at_most_its_chunk),
        cmocka_unit_test(any_run_of_bytes_removed_from_the_middle_is_noticed),
        cmocka_unit_test(a_chunk_written_over_another_does_not_count_twice),
        cmocka_unit_test(a_file_appended_to_itself_does_not_count_twice),
        cmocka_unit_test(huge_lengths_cost_only_their_chunk),
        cmocka_unit_test(a_header_that_disagrees_with_the_index_costs_its_chunk),
        cmocka_unit_test(a_malformed_column_is_unknown_and_reported),
        cmocka_unit_test(starts_are_unknown_when_the_durations_they_build_on_are),
        cmocka_unit_test(a_field_from_a_later_version_is_skipped),
        cmocka_unit_test(a_kind_from_a_later_version_is_counted_and_skipped),
        cmocka_unit_test(a_later_format_version_is_refused_with_the_remedy),
        cmocka_unit_test(texts_before_a_malformed_one_are_still_counted),
        cmocka_unit_test(a_small_file_cannot_define_gigabytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
