// From a collector's messages to rows, in orders and with faults that a run seldom shows.
#include "record/decoder.h"
#include "shared_memory.h"
#include "trace_files.h"

struct bench {
    int fd;
    struct gp_record_summary summary;
    struct gp_journal journal;
    struct gp_decoder decoder;
    struct gp_channel channel;
    struct gp_lane lanes[2];
    struct gp_trace *trace;
    struct gp_buffer rows;
};

static int set_up(void **state) {
    struct bench *bench = *state = gp_allocate(1, sizeof *bench);
    bench->fd = memory_file_of("", 0);
    bench->journal = (struct gp_journal){.writer = writer_on_file(bench->fd, 0),
                                         .summary = &bench->summary,
                                         .recording = GP_NULL,
                                         .now_ns = GP_SECOND};
    gp_decoder_start(&bench->decoder, &bench->journal,
                     gp_define(bench->journal.writer, &GP_ROW(process, .pid = 1)));
    bench->channel = channel_of(16);
    bench->lanes[0] = lane_into(&bench->channel, 100);
    bench->lanes[1] = lane_into(&bench->channel, 101);
    return 0;
}

static int tear_down(void **state) {
    struct bench *bench = *state;
    gp_channel_close(&bench->channel);
    gp_journal_free(&bench->journal);
    gp_record_summary_free(&bench->summary);
    gp_trace_close(bench->trace);
    free(bench->rows.bytes);
    free(bench);
    return 0;
}

// Ends the process at 9000 ns, and expects that many rows of the kind.
static const void *finish(struct bench *bench, enum gp_kind kind, size_t count) {
    gp_channel_drain(&bench->channel, gp_decoder_read, &bench->decoder);
    gp_decoder_finish(&bench->decoder, 9000, false);
    finish_and_free_writer(bench->journal.writer);
    bench->trace = trace_of_files(&bench->fd, 1);
    bench->rows = rows_of_kind(bench->trace, kind);
    assert_int_equal(gp_trace_count(bench->trace, kind), count);
    return bench->rows.bytes;
}

static void a_driver_call_under_a_runtime_call_counts_once_as_the_outer_one(void **state) {
    struct bench *bench = *state;
    struct gp_call_message calls[] = {
        {.start_ns = 110, .end_ns = 190, .correlation = 1, .tid = 100, .is_driver = true},
        {.start_ns = 100, .end_ns = 200, .correlation = 1, .tid = 100},
        {.start_ns = 300, .end_ns = 350, .correlation = 2, .tid = 100, .is_driver = true},
    };
    for (size_t i = 0; i < GP_COUNT_OF(calls); i++) {
        gp_lane_send(&bench->lanes[0], GP_OUTGOING(calls[i]));
    }
    const struct gp_api_row *rows = finish(bench, GP_API, 2);
    assert_int_equal(rows[0].duration, 100);
    assert_int_equal(rows[1].duration, 50);
}

static void pytorchs_ranges_lose_their_numbers_and_get_a_source(void **state) {
    struct bench *bench = *state;
    const struct {
        const char *sent, *name, *source;
        int64_t sequence;
    } cases[] = {
        {"aten::mm, seq = 7, op_id = 52", "aten::mm", GP_SOURCE_OPERATOR, 7},
        {"MmBackward0, seq = 7, op_id = 90", "MmBackward0", GP_SOURCE_OPERATOR, 7},
        {"aten::empty, op_id = 53", "aten::empty", GP_SOURCE_OPERATOR, GP_NULL},
        {"ProfilerStep#3, op_id = 4", "ProfilerStep#3", GP_SOURCE_ANNOTATION, GP_NULL},
        {"nn.Module: Net.first", "Net.first", GP_SOURCE_MODULE, GP_NULL},
        {"a::load, seq = 7", "a::load, seq = 7", GP_SOURCE_ANNOTATION, GP_NULL},
    };
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        struct gp_range_begin_message begin = {.annotation.time_ns = 100 + i, .id = 1 + i};
        gp_lane_send(&bench->lanes[0], GP_OUTGOING(begin, .text = cases[i].sent));
    }
    const struct gp_range_row *rows = finish(bench, GP_RANGE, GP_COUNT_OF(cases));
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        assert_string_equal(gp_trace_text(bench->trace, rows[i].name), cases[i].name);
        assert_string_equal(gp_trace_text(bench->trace, rows[i].source), cases[i].source);
        assert_int_equal(rows[i].sequence, cases[i].sequence);
    }
}

static void a_range_whose_end_is_read_first_is_still_paired(void **state) {
    struct bench *bench = *state;
    struct gp_range_end_message end = {.time_ns = 700, .id = 5};
    struct gp_range_begin_message begin = {.annotation.time_ns = 200, .id = 5};
    gp_lane_send(&bench->lanes[1], GP_OUTGOING(end));
    gp_lane_send(&bench->lanes[0], GP_OUTGOING(begin, .text = "crossing"));
    const struct gp_range_row *row = finish(bench, GP_RANGE, 1);
    assert_int_equal(row->duration, 500);
    assert_int_equal(GP_GET(bench->trace, thread, row->thread)->tid, 100);
    assert_int_equal(GP_GET(bench->trace, thread, row->end_thread)->tid, 101);
}

static void a_time_on_another_clock_makes_work_untimed(void **state) {
    struct bench *bench = *state;
    const int64_t wall_clock_ns = 1800000000 * GP_SECOND;
    struct gp_graph_message graph = {{.start_ns = 100, .end_ns = wall_clock_ns}};
    gp_lane_send(&bench->lanes[0], GP_OUTGOING(graph));
    const struct gp_graph_row *row = finish(bench, GP_GRAPH, 1);
    assert_true(row->duration == GP_NULL);
}

static void a_stream_learns_its_device_from_a_description_that_comes_later(void **state) {
    struct bench *bench = *state;
    struct gp_graph_message graph = {{.start_ns = 1, .end_ns = 2, .device = 3, .stream = 7}};
    struct gp_device_message device = {.ordinal = 3, .sm_count = 132};
    gp_lane_send(&bench->lanes[0], GP_OUTGOING(graph));
    gp_lane_send(&bench->lanes[1], GP_OUTGOING(device));
    const struct gp_graph_row *row = finish(bench, GP_GRAPH, 1);
    int64_t id = GP_GET(bench->trace, stream, row->stream)->device;
    assert_int_equal(GP_GET(bench->trace, device, id)->sm_count, 132);
}

static void a_scribbled_slab_is_a_loss_and_the_next_is_still_read(void **state) {
    struct bench *bench = *state;
    struct gp_mark_message mark = {.annotation.time_ns = 5};
    gp_lane_send(&bench->lanes[0], GP_OUTGOING(mark, .text = "ruined"));
    gp_lane_send(&bench->lanes[1], GP_OUTGOING(mark, .text = "kept"));
    memset(bench->lanes[0].slab->messages, 0xFF, 8);
    const struct gp_mark_row *row = finish(bench, GP_MARK, 1);
    assert_string_equal(gp_trace_text(bench->trace, row->name), "kept");
    assert_true(bench->summary.has_uncounted_loss);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_driver_call_under_a_runtime_call_counts_once_as_the_outer_one),
        TEST(a_range_whose_end_is_read_first_is_still_paired),
        TEST(pytorchs_ranges_lose_their_numbers_and_get_a_source),
        TEST(a_time_on_another_clock_makes_work_untimed),
        TEST(a_stream_learns_its_device_from_a_description_that_comes_later),
        TEST(a_scribbled_slab_is_a_loss_and_the_next_is_still_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
