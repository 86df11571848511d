// The column codec gives back what it was given, and refuses frames that do not fit.
#include "format/codec.h"
#include "trace_files.h"

struct coded {
    struct gp_codec codec;
    struct gp_column column;
    struct gp_buffer frame;
};

static bool encode(struct coded *coded, enum gp_encoding encoding, struct gp_column_values input) {
    coded->column = (struct gp_column){.encoding = encoding};
    coded->frame.size = 0;
    return gp_encode_column(&coded->codec, &input, &coded->column, &coded->frame);
}

static bool decode(struct coded *coded, size_t rows, const int64_t *durations, int64_t *values) {
    return gp_decode_column(&coded->codec, &coded->column, coded->frame.bytes, rows, durations,
                            values, NULL);
}

static void release(struct coded *coded) {
    gp_codec_free(&coded->codec);
    free(coded->frame.bytes);
}

// Values of a random width, scattered or climbing, with a random share of nulls.
static void fill(int64_t *values, size_t rows, uint64_t *seed) {
    uint64_t mask = (UINT64_MAX >> next_random_bits(seed) % 64) * (next_random_bits(seed) % 8 > 0);
    uint64_t base = next_random_bits(seed);
    uint64_t nulls_in_four = next_random_bits(seed) % 4;
    bool climbs = next_random_bits(seed) % 2;
    for (size_t row = 0; row < rows; row++) {
        uint64_t value = base + (next_random_bits(seed) & mask);
        base = climbs ? value : base;
        bool is_null = row != rows / 2 && next_random_bits(seed) % 4 < nulls_in_four;
        values[row] = is_null ? GP_NULL : (int64_t)value;
    }
}

static void seeded_columns_come_back_unchanged(void **state) {
    (void)state;
    int64_t *values = gp_allocate(3 * GP_CHUNK_ROWS, sizeof *values);
    int64_t *durations = values + GP_CHUNK_ROWS;
    int64_t *decoded = durations + GP_CHUNK_ROWS;
    struct coded coded = {0};
    for (uint64_t trial = 0; trial < 3000; trial++) {
        uint64_t seed = trial;
        size_t rows = trial % 100 ? 1 + next_random_bits(&seed) % 300 : GP_CHUNK_ROWS;
        fill(values, rows, &seed);
        fill(durations, rows, &seed);
        assert_true(
            encode(&coded, trial % 3, (struct gp_column_values){values, rows, durations, NULL}));
        assert_true(decode(&coded, rows, durations, decoded));
        assert_memory_equal(decoded, values, rows * sizeof *values);
    }
    release(&coded);
    free(values);
}

static void extreme_neighbours_come_back_unchanged(void **state) {
    (void)state;
    const int64_t values[] = {INT64_MAX, INT64_MIN + 1, 0, GP_NULL, -1, INT64_MAX};
    int64_t decoded[6];
    struct coded coded = {0};
    for (int encoding = GP_ENCODING_PLAIN; encoding <= GP_ENCODING_GAP; encoding++) {
        assert_true(encode(&coded, encoding, (struct gp_column_values){values, 6, values, NULL}));
        assert_true(decode(&coded, 6, values, decoded));
        assert_memory_equal(decoded, values, sizeof values);
    }
    release(&coded);
}

static void columns_that_say_nothing_new_take_no_frame(void **state) {
    (void)state;
    const int64_t nulls[] = {GP_NULL, GP_NULL};
    const int64_t same[] = {7, 7, 7};
    const int64_t back_to_back[] = {100, 107, 114};
    struct coded coded = {0};
    assert_false(
        encode(&coded, GP_ENCODING_PLAIN, (struct gp_column_values){nulls, 2, NULL, NULL}));
    assert_true(encode(&coded, GP_ENCODING_PLAIN, (struct gp_column_values){same, 3, NULL, NULL}));
    assert_int_equal(coded.frame.size, 0);
    assert_true(
        encode(&coded, GP_ENCODING_GAP, (struct gp_column_values){back_to_back, 3, same, NULL}));
    assert_int_equal(coded.frame.size, 0);
    release(&coded);
}

static void a_frame_of_another_size_is_refused(void **state) {
    (void)state;
    const int64_t values[] = {1, 2, 3};
    int64_t decoded[4];
    struct coded coded = {0};
    assert_true(
        encode(&coded, GP_ENCODING_PLAIN, (struct gp_column_values){values, 3, NULL, NULL}));
    assert_false(decode(&coded, 2, NULL, decoded));
    assert_false(decode(&coded, 4, NULL, decoded));
    coded.column.frame_size--;
    assert_false(decode(&coded, 3, NULL, decoded));
    release(&coded);
}

static void a_frame_that_claims_a_terabyte_of_blobs_is_refused(void **state) {
    (void)state;
    // zstd's magic number, a descriptor, the content's size in 8 bytes, and an empty last block.
    const unsigned char frame[] = {0x28, 0xB5, 0x2F, 0xFD, 0xE0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0};
    struct gp_column column = {.has_blobs = true, .frame_size = sizeof frame};
    struct gp_codec codec = {0};
    struct gp_buffer blobs = {0};
    int64_t value;
    assert_false(gp_decode_column(&codec, &column, frame, 1, NULL, &value, &blobs));
    assert_int_equal(codec.planes.capacity, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_columns_come_back_unchanged),
        cmocka_unit_test(extreme_neighbours_come_back_unchanged),
        cmocka_unit_test(columns_that_say_nothing_new_take_no_frame),
        cmocka_unit_test(a_frame_of_another_size_is_refused),
        cmocka_unit_test(a_frame_that_claims_a_terabyte_of_blobs_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
