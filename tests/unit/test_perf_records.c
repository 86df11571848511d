// Rings and records, laid out by hand as linux/perf_event.h describes them.
#include <unistd.h>

#include "record/perf/counter.h"
#include "record/perf/python_lines.h"
#include "record/perf/spaces.h"
#include "trace_files.h"

#define RING_WORDS 32
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / 8

struct made_ring {
    struct perf_event_mmap_page control;
    uint64_t words[RING_WORDS];
};

static struct gp_perf_ring ring_of(struct made_ring *made, uint64_t position) {
    made->control.data_head = made->control.data_tail = position;
    return (struct gp_perf_ring){&made->control, (unsigned char *)made->words, sizeof made->words};
}

static uint64_t header_of(uint32_t type, size_t word_count) {
    return PAIR(type, (8 + 8 * word_count) << 16);
}

static void put_word(struct made_ring *made, uint64_t word) {
    made->words[made->control.data_head / 8 % RING_WORDS] = word;
    made->control.data_head += 8;
}

static void put_record(struct made_ring *made, uint32_t type, const uint64_t *words, size_t count) {
    put_word(made, header_of(type, count));
    for (size_t i = 0; i < count; i++) {
        put_word(made, words[i]);
    }
}

static void keep_record(void *records, const struct perf_event_header *record) {
    gp_buffer_append(records, record, record->size);
}

static void a_record_that_wraps_round_is_joined(void **state) {
    (void)state;
    struct made_ring made;
    struct gp_perf_ring ring = ring_of(&made, 8 * (5 * RING_WORDS - 2));
    put_record(&made, PERF_RECORD_LOST, WORDS(1, 2, 3));
    struct gp_buffer read = {0};
    assert_true(gp_perf_ring_read(&ring, keep_record, &read));
    const uint64_t expected[] = {header_of(PERF_RECORD_LOST, 3), 1, 2, 3};
    assert_int_equal(read.size, sizeof expected);
    assert_memory_equal(read.bytes, expected, sizeof expected);
    assert_int_equal(made.control.data_tail, made.control.data_head);
    free(read.bytes);
}

static void an_impossible_size_empties_the_ring(void **state) {
    (void)state;
    const uint64_t headers[] = {0, header_of(PERF_RECORD_SAMPLE, 1000), PAIR(9, 12 << 16)};
    for (size_t i = 0; i < GP_COUNT_OF(headers); i++) {
        struct made_ring made;
        struct gp_perf_ring ring = ring_of(&made, 0);
        put_word(&made, headers[i]);
        put_word(&made, 0);
        assert_false(gp_perf_ring_read(&ring, keep_record, NULL));
        assert_int_equal(made.control.data_tail, 16);
    }
}

// NULL if it is refused. The caller frees it.
static struct gp_perf_record *decode(uint64_t fields, uint32_t type, const uint64_t *words,
                                     size_t count) {
    uint64_t *bytes = gp_allocate(count + 1, sizeof *bytes);
    bytes[0] = header_of(type, count);
    memcpy(bytes + 1, words, count * sizeof *words);
    struct perf_event_attr attr = {.sample_type = fields, .sample_id_all = true};
    struct gp_perf_record record;
    bool is_sound = gp_perf_decode(&attr, (const void *)bytes, &record);
    struct gp_perf_record *copy = is_sound ? gp_perf_record_copy(&record) : NULL;
    free(bytes);
    return copy;
}

#define WHO_AND_WHEN (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

static void a_load_has_its_address_latency_and_source(void **state) {
    (void)state;
    uint64_t fields = WHO_AND_WHEN | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                      PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC |
                      PERF_SAMPLE_DATA_PAGE_SIZE;
    const uint64_t words[] = {0x401000, PAIR(10, 11),      5000,     0x7F00,       3,      997,
                              2,        PERF_CONTEXT_USER, 0x401000, PAIR(240, 7), 0x1E05, 4096};
    struct gp_perf_record *record = decode(fields, PERF_RECORD_SAMPLE, words, GP_COUNT_OF(words));
    assert_int_equal(record->tid, 11);
    assert_int_equal(record->time_ns, 5000);
    assert_int_equal(record->address, 0x7F00);
    assert_int_equal(record->cpu, 3);
    assert_int_equal(record->period, 997);
    assert_int_equal(record->stack.chain[1], 0x401000);
    assert_int_equal(record->weight, 240);
    assert_int_equal(record->data_source, 0x1E05);
    assert_int_equal(record->page_size, 4096);
    free(record);
    for (size_t count = 0; count < GP_COUNT_OF(words); count++) {
        assert_null(decode(fields, PERF_RECORD_SAMPLE, words, count));
    }
}

static void a_stack_is_only_as_long_as_the_kernel_filled_it(void **state) {
    (void)state;
    uint64_t fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT;
    struct gp_perf_record *record =
        decode(fields, PERF_RECORD_SAMPLE, WORDS(PERF_SAMPLE_REGS_ABI_NONE, 16, 0xAA, 0xBB, 8, 9));
    assert_int_equal(record->stack.size, 8);
    assert_int_equal(record->weight, 9);
    free(record);
    assert_null(decode(fields, PERF_RECORD_SAMPLE, WORDS(0, UINT64_MAX, 1, 2)));
}

static void other_records_end_with_who_and_when(void **state) {
    (void)state;
    struct gp_perf_record *record =
        decode(WHO_AND_WHEN | PERF_SAMPLE_ADDR, PERF_RECORD_FORK,
               WORDS(PAIR(20, 10), PAIR(21, 11), 7, PAIR(10, 11), 8, 1));
    assert_int_equal(record->tid, 21);
    assert_int_equal(record->parent_pid, 10);
    assert_int_equal(record->time_ns, 8);
    free(record);
    uint64_t endless_name = 0x4141414141414141;
    assert_null(decode(PERF_SAMPLE_TIME, PERF_RECORD_COMM, WORDS(PAIR(1, 1), endless_name, 0)));
}

static void a_threads_report_is_taken_out_of_the_total(void **state) {
    (void)state;
    struct made_ring made;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], (const uint64_t[]){1000, 90, 45}, 24), 24);
    struct gp_counter counter = {.fd = ends[0],
                                 .attr = {.sample_type = PERF_SAMPLE_TIME, .sample_id_all = true},
                                 .ring = ring_of(&made, 0)};
    put_record(&made, PERF_RECORD_READ, WORDS(PAIR(10, 12), 300, 40, 10, 7777));
    gp_thread_reports reports = {0};
    struct gp_reading rest;
    assert_true(gp_counter_take_rest(&counter, &reports, &rest));
    assert_int_equal(reports.items[0].tid, 12);
    assert_memory_equal(&reports.items[0].reading, (&(struct gp_reading){300, 40, 10}),
                        sizeof rest);
    assert_memory_equal(&rest, (&(struct gp_reading){700, 50, 35}), sizeof rest);
    gp_reading_add(&rest, (struct gp_reading){1, 50, 5});
    assert_memory_equal(&rest, (&(struct gp_reading){701, 50, 40}), sizeof rest);
    free(reports.items);
    close(ends[0]);
    close(ends[1]);
}

static void map(struct gp_spaces *spaces, const char *name, uint64_t address, uint64_t size) {
    gp_spaces_follow(spaces,
                     &(struct gp_perf_record){PERF_RECORD_MMAP2, .pid = INT32_MAX, .name = name,
                                              .address = address, .size = size});
}

static void assert_located(const struct gp_space *space, uint64_t address, const char *name,
                           uint64_t offset) {
    struct gp_location location = gp_space_locate(space, address);
    assert_string_equal(location.module ? location.module->path : "", name);
    assert_int_equal(location.address, offset);
}

static void a_mapping_replaces_what_it_overlaps_and_a_child_inherits_it(void **state) {
    (void)state;
    struct gp_spaces spaces = {0};
    map(&spaces, "old", 1000, 900);
    map(&spaces, "new", 1200, 100);
    pid_t child = INT32_MAX - 1;
    gp_spaces_follow(
        &spaces, &(struct gp_perf_record){PERF_RECORD_FORK, .pid = child, .parent_pid = INT32_MAX});
    assert_located(gp_spaces_of(&spaces, child), 1199, "old", 199);
    assert_located(gp_spaces_of(&spaces, child), 1200, "new", 0);
    assert_located(gp_spaces_of(&spaces, child), 1300, "old", 300);
    assert_located(gp_spaces_of(&spaces, child), 1900, "", 0);
    gp_spaces_follow(&spaces, &(struct gp_perf_record){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
                                                       .pid = child});
    assert_located(gp_spaces_of(&spaces, child), 1200, "", 0);
    gp_spaces_free(&spaces);
}

static int line_at(int minor, const char *table, size_t size, int offset) {
    return gp_python_line(minor, &(struct gp_buffer){(unsigned char *)table, size, size}, 10,
                          offset);
}

static void each_form_of_line_table_is_read(void **state) {
    (void)state;
    assert_int_equal(line_at(9, "\0\1\4\xFF", 4, 2), 11);
    assert_int_equal(line_at(9, "\0\1\4\xFF", 4, 4), 10);
    assert_int_equal(line_at(10, "\4\1\2\x80\2\2", 6, 4), 0);
    assert_int_equal(line_at(10, "\4\1\2\x80\2\2", 6, 6), 13);
    // One instruction a line on; two 100 lines on, with no columns; and one with no line.
    static const char locations[] = "\xD8\0\4\xE9\x48\3\xF8";
    assert_int_equal(line_at(11, locations, 7, 0), 11);
    assert_int_equal(line_at(11, locations, 7, 4), 111);
    assert_int_equal(line_at(11, locations, 7, 6), 0);
    assert_int_equal(line_at(11, locations, 5, 100), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_that_wraps_round_is_joined),
        cmocka_unit_test(an_impossible_size_empties_the_ring),
        cmocka_unit_test(a_load_has_its_address_latency_and_source),
        cmocka_unit_test(a_stack_is_only_as_long_as_the_kernel_filled_it),
        cmocka_unit_test(other_records_end_with_who_and_when),
        cmocka_unit_test(a_threads_report_is_taken_out_of_the_total),
        cmocka_unit_test(a_mapping_replaces_what_it_overlaps_and_a_child_inherits_it),
        cmocka_unit_test(each_form_of_line_table_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
