// How explain splits a GPU's span, and what it blames idle time on. rehearsal.h gives the timings.
#include "explain/feed.h"
#include "explain/words.h"
#include "rehearsal.h"

#define TRACING_NS 3800 // What explain takes a call with a native stack to cost.

static int set_up(void **state) {
    *state = begin_rehearsal();
    return 0;
}

static int tear_down(void **state) {
    free_rehearsal(*state);
    return 0;
}

static void assert_adds_up(const struct gp_split *split) {
    int64_t parts_ns = 0;
    int64_t causes_ns = 0;
    for (int part = 0; part < GP_PART_COUNT; part++) {
        assert_true(split->part_ns[part] >= 0);
        parts_ns += split->part_ns[part];
    }
    for (int cause = 0; cause < GP_IDLE_CAUSE_COUNT; cause++) {
        assert_true(split->idle_ns[cause] >= 0);
        causes_ns += split->idle_ns[cause];
    }
    assert_int_equal(parts_ns, split->span_ns);
    assert_int_equal(causes_ns, split->part_ns[GP_PART_IDLE]);
}

static const struct gp_split *split_of(struct rehearsal *run, const char *time) {
    const struct gp_account *account = explain(run, time)->accounts;
    assert_adds_up(&account->whole);
    assert_adds_up(&account->steady);
    return &account->whole;
}

// The cause takes the time of the fault, give or take the calls around it.
static void assert_blames(struct rehearsal *run, enum gp_idle_cause cause, int64_t us) {
    assert_in_range(split_of(run, NULL)->idle_ns[cause], (us - 25) * US, (us + 25) * US);
}

static void assert_chief_culprit(struct rehearsal *run, enum gp_idle_cause cause,
                                 const char *site) {
    struct gp_culprit *culprits = gp_ranked_culprits(run->explanation->accounts);
    char *text = gp_site_text(run->trace, culprits->place);
    assert_int_equal(culprits->cause, cause);
    assert_string_equal(text, site);
    free(text);
    free(culprits);
}

static void compute_hides_communication_which_hides_copies(void **state) {
    struct rehearsal *run = *state;
    launch(on_stream(run, STREAM_A), "work", 100);                    // 15 to 115
    launch(on_stream(run, STREAM_B), "ncclDevKernel_AllReduce", 200); // 25 to 225
    copy(on_stream(run, SIDE_STREAM), 50 * 299 * US, ASYNC);          // 35 to 335
    think(run, 400);
    launch(run, "work", 50); // 445 to 495
    const struct gp_split *split = split_of(run, NULL);
    assert_int_equal(split->span_ns, 480 * US);
    assert_int_equal(split->part_ns[GP_PART_COMPUTE], 150 * US);
    assert_int_equal(split->part_ns[GP_PART_COMMUNICATION], 110 * US);
    assert_int_equal(split->part_ns[GP_PART_COPY], 110 * US);
    assert_int_equal(split->part_ns[GP_PART_IDLE], 110 * US);
}

static void every_generation_of_nccl_name_is_communication(void **state) {
    struct rehearsal *run = *state;
    launch(run, "ncclAllReduceRingLLKernel_sum_f32(ncclColl)", 1);
    launch(run, "ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)", 2);
    launch(run, "void ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)", 4);
    launch(run, "_Z42ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_tP11ncclDevCommmP8ncclWork", 8);
    launch(run, "prepare_for_nccl", 16);
    assert_int_equal(split_of(run, NULL)->part_ns[GP_PART_COMMUNICATION], 15 * US);
}

static void a_sync_is_charged_the_idle_time_it_caused_not_its_wait(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 10000);
    sync_device(at_line(run, 7));
    think(run, 300);
    launch(at_line(run, 8), "work", 100);
    const struct gp_split *split = split_of(run, NULL);
    assert_int_equal(split->part_ns[GP_PART_IDLE], 317 * US);
    assert_in_range(split->idle_ns[GP_IDLE_SYNC], 300 * US, 317 * US);
    assert_int_equal(split->idle_ns[GP_IDLE_HOST_CODE], 0);
    assert_chief_culprit(run, GP_IDLE_SYNC, "main.cu:7");
}

static void a_sync_is_charged_no_more_than_the_lead_that_it_took(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 100);
    sync_device(run);
    think(run, 5000);
    launch(at_line(run, 9), "work", 100);
    assert_blames(run, GP_IDLE_SYNC, 100);
    assert_chief_culprit(run, GP_IDLE_HOST_CODE, "main.cu:9");
}

static void a_sync_that_leaves_the_gpu_busy_is_charged_nothing(void **state) {
    struct rehearsal *run = *state;
    launch(on_stream(run, SIDE_STREAM), "long", 5000);
    launch(on_stream(run, STREAM_A), "short", 1000);
    sync_stream(run);
    launch(run, "short", 1000);
    assert_int_equal(split_of(run, NULL)->part_ns[GP_PART_IDLE], 0);
}

static void a_set_that_starts_before_its_call_returns_is_no_sync(void **state) {
    struct rehearsal *run = *state;
    for (int i = 0; i < 10; i++) {
        gp_write(run->writer, run->process,
                 &GP_ROW(memset, .start = run->now_ns + 8 * US, .duration = (i % 2 ? 1 : 5) * US,
                         .correlation = run->correlation + 1, .stream = run->streams[0]));
        call_cuda(run, "cudaMemset", 10);
        think(run, 100);
    }
    assert_int_equal(split_of(run, NULL)->idle_ns[GP_IDLE_SYNC], 0);
}

static void a_late_host_is_named_by_the_range_it_was_in(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 1);
    gp_write(run->writer, run->process,
             &GP_ROW(range, .start = run->now_ns, .duration = 900 * US, .thread = run->thread,
                     .name = gp_writer_text(run->writer, "tokenize")));
    think(run, 1000);
    launch(run, "work", 1);
    assert_blames(run, GP_IDLE_HOST_CODE, 1000);
    struct gp_culprit *culprits = gp_ranked_culprits(run->explanation->accounts);
    assert_string_equal(gp_range_over(run->trace, culprits->longest), "tokenize");
    free(culprits);
}

static void gaps_between_queued_kernels_are_launch_latency(void **state) {
    for (int i = 0; i < 11; i++) {
        launch(*state, "work", 100);
    }
    const struct gp_split *split = split_of(*state, NULL);
    assert_int_equal(split->part_ns[GP_PART_IDLE], 10 * US);
    assert_int_equal(split->idle_ns[GP_IDLE_LAUNCH_LATENCY], 10 * US);
}

static void gaps_between_quick_launches_are_partly_the_profilers(void **state) {
    for (int i = 0; i < 51; i++) {
        launch(*state, "work", 1);
    }
    const struct gp_split *split = split_of(*state, NULL);
    assert_int_equal(split->part_ns[GP_PART_IDLE], 50 * 9 * US);
    assert_int_equal(split->idle_ns[GP_IDLE_PROFILER], 50 * TRACING_NS);
    assert_int_equal(split->idle_ns[GP_IDLE_LAUNCH_LATENCY], 50 * GP_QUEUE_GAP_NS);
    assert_int_equal(split->idle_ns[GP_IDLE_LAUNCHING],
                     50 * (9 * US - TRACING_NS - GP_QUEUE_GAP_NS));
}

static void tracing_costs_a_slower_host_more(void **state) {
    struct rehearsal *run = *state;
    run->call_ns = 12 * US; // Twice the usual.
    for (int i = 0; i < 201; i++) {
        launch(run, "work", 1);
        think(run, 20);
    }
    assert_int_equal(split_of(run, NULL)->idle_ns[GP_IDLE_PROFILER], TRACING_NS * 2 * 200);
}

static void a_stall_of_the_profiler_is_its_own(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 1);
    gp_write(run->writer, run->process,
             &GP_ROW(overhead, .start = run->now_ns, .duration = 1000 * US, .thread = run->thread,
                     .name = gp_writer_text(run->writer, "Activity buffer request")));
    run->call_ns = 1010 * US;
    launch(run, "work", 1);
    assert_blames(run, GP_IDLE_PROFILER, 1000);
}

static void slow_calls_are_blamed_by_their_kind(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 1);
    call_cuda(run, "cudaMalloc", 400);
    think(run, 2000); // Compiling.
    call_cuda(run, "cuModuleLoadData", 1000);
    fault(run, 700);
    launch(run, "work", 1);
    const struct gp_split *split = split_of(run, NULL);
    assert_int_equal(split->idle_ns[GP_IDLE_MODULE_LOAD], 3000 * US - TRACING_NS);
    assert_int_equal(split->idle_ns[GP_IDLE_UNIFIED_MEMORY], 700 * US);
    assert_in_range(split->idle_ns[GP_IDLE_ALLOCATION], 390 * US, 400 * US);
}

static void a_pageable_copy_is_charged_for_holding_the_host(void **state) {
    struct rehearsal *run = *state;
    copy(run, 16 * MIB, PAGEABLE | ASYNC);
    think(run, 500);
    launch(run, "work", 1);
    assert_blames(run, GP_IDLE_PAGEABLE_COPY, 500);
}

static void a_host_function_is_charged_for_holding_its_stream(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 100);
    launch_host_function(run, 600);
    launch(run, "work", 100);
    assert_blames(run, GP_IDLE_HOST_CALLBACK, 600);
}

static void waiting_for_an_event_is_not_the_hosts_fault(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 1);
    launch(on_stream(run, OTHER_GPU), "work", 2000);
    wait_for_stream(on_stream(run, DEFAULT_STREAM), OTHER_GPU);
    launch(run, "work", 1);
    assert_blames(run, GP_IDLE_STREAM_WAIT, 1970);
    assert_int_equal(run->explanation->accounts[1].whole.span_ns, 2000 * US);
}

static void a_delay_that_nothing_explains_is_unknown(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 100);
    run->free_ns[DEFAULT_STREAM] += 3000 * US; // Another program has the GPU.
    launch(run, "work", 100);
    assert_int_equal(split_of(run, NULL)->idle_ns[GP_IDLE_UNKNOWN], 3001 * US);
}

static void work_with_no_call_leaves_its_gap_unknown(void **state) {
    struct rehearsal *run = *state;
    for (int64_t start_ns = 0; start_ns < 2000 * US; start_ns += 1000 * US) {
        gp_write(
            run->writer, run->process,
            &GP_ROW(kernel, .start = start_ns, .duration = 100 * US, .stream = run->streams[0]));
    }
    assert_int_equal(split_of(run, NULL)->idle_ns[GP_IDLE_UNKNOWN], 900 * US);
}

// Whatever is fed ahead of the horizon has to be kept in memory.
static void chunks_with_no_ids_are_fed_in_their_turn(void **state) {
    struct rehearsal *run = *state;
    int64_t count = 6 * (int64_t)GP_CHUNK_ROWS;
    for (int64_t i = 0; i < count; i++) {
        gp_write(run->writer, run->process,
                 &GP_ROW(kernel, .start = 10 * i, .duration = 4, .stream = run->streams[0],
                         .correlation = i / GP_CHUNK_ROWS % 3 == 2 ? i : GP_NULL));
    }
    assert_int_equal(split_of(run, NULL)->part_ns[GP_PART_COMPUTE], 4 * count);
    const struct gp_setting *setting = &run->explanation->setting;
    struct gp_item_decoder *decoder = gp_item_decoder_create(setting);
    struct gp_feed feed;
    gp_feed_open(&feed, setting, decoder, gp_whole_process(run->process));
    for (int64_t i = 0; i < count; i++) {
        assert_int_equal(gp_feed_horizon_ns(&feed), 10 * i);
        assert_int_equal(feed.work.head->start_ns, 10 * i);
        assert_in_range(feed.work.cursors.count, 1, 2);
        gp_feed_advance(&feed, &feed.work);
    }
    assert_null(feed.work.head);
    gp_feed_close(&feed);
    gp_item_decoder_free(decoder);
}

static void a_stretch_of_time_clips_the_work(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 1000); // 15 to 1015
    launch(run, "work", 1000); // 1016 to 2016
    const struct gp_split *split = split_of(run, "515us,1116us");
    assert_int_equal(split->span_ns, 601 * US);
    assert_int_equal(split->part_ns[GP_PART_COMPUTE], 600 * US);
}

static void time_that_was_not_recorded_is_not_idle(void **state) {
    struct rehearsal *run = *state;
    launch(run, "work", 100); // 15 to 115
    think(run, 150);
    close_window(run, 0); // At 160
    think(run, 10000);
    int64_t start_ns = run->now_ns;
    think(run, 500); // Work from before the window may be running.
    launch(run, "work", 100);
    close_window(run, start_ns);
    const struct gp_split *split = split_of(run, NULL);
    assert_int_equal(split->span_ns, 245 * US);
    assert_int_equal(split->idle_ns[GP_IDLE_UNKNOWN], 45 * US);
    assert_int_equal(run->explanation->accounts->unrecorded_ns, 10515 * US);
}

static void make_random_move(struct rehearsal *run, uint64_t bits) {
    int64_t us = 1 + (int64_t)(bits >> 32) % 300;
    on_stream(at_line(run, (int)(bits >> 24 & 3)), (bits >> 8 & 0xff) % STREAM_COUNT);
    switch (bits % 16) {
    case 0:
        sync_stream(run);
        break;
    case 1:
        free_memory(run, us);
        break;
    case 2:
        wait_for_stream(run, (bits >> 16 & 0xff) % STREAM_COUNT);
        break;
    case 3:
        launch_host_function(run, us);
        break;
    case 4:
    case 5:
        copy(run, us * us * 50, (int)(bits >> 16 & 7));
        break;
    case 6:
    case 7:
        think(run, us);
        break;
    case 8:
        call_cuda(run, "cudaMalloc", us);
        break;
    default:
        launch(run, bits % 16 == 9 ? "ncclKernel" : "work", us / 4);
    }
}

static void a_long_random_program_adds_up_and_its_savings_fit_in_its_waste(void **state) {
    struct rehearsal *run = *state;
    uint64_t random = 1;
    for (int i = 0; i < 3 * GP_CHUNK_ROWS; i++) {
        make_random_move(run, next_random_bits(&random));
    }
    const struct gp_explanation *explanation = explain(run, NULL);
    int64_t waste_ns = 0;
    for (size_t i = 0; i < explanation->account_count; i++) {
        const struct gp_split *split = &explanation->accounts[i].whole;
        assert_adds_up(split);
        assert_true(split->idle_ns[GP_IDLE_UNKNOWN] <= split->span_ns / 100);
        waste_ns = GP_MAX(waste_ns, split->span_ns - split->part_ns[GP_PART_COMPUTE]);
    }
    assert_true(explanation->findings.count > 1);
    for (size_t i = 0; i < explanation->findings.count; i++) {
        waste_ns -= explanation->findings.items[i].saving_ns;
    }
    assert_true(waste_ns >= 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(compute_hides_communication_which_hides_copies),
        TEST(every_generation_of_nccl_name_is_communication),
        TEST(a_sync_is_charged_the_idle_time_it_caused_not_its_wait),
        TEST(a_sync_is_charged_no_more_than_the_lead_that_it_took),
        TEST(a_sync_that_leaves_the_gpu_busy_is_charged_nothing),
        TEST(a_set_that_starts_before_its_call_returns_is_no_sync),
        TEST(a_late_host_is_named_by_the_range_it_was_in),
        TEST(gaps_between_queued_kernels_are_launch_latency),
        TEST(gaps_between_quick_launches_are_partly_the_profilers),
        TEST(tracing_costs_a_slower_host_more),
        TEST(a_stall_of_the_profiler_is_its_own),
        TEST(slow_calls_are_blamed_by_their_kind),
        TEST(a_pageable_copy_is_charged_for_holding_the_host),
        TEST(a_host_function_is_charged_for_holding_its_stream),
        TEST(waiting_for_an_event_is_not_the_hosts_fault),
        TEST(a_delay_that_nothing_explains_is_unknown),
        TEST(work_with_no_call_leaves_its_gap_unknown),
        TEST(chunks_with_no_ids_are_fed_in_their_turn),
        TEST(a_stretch_of_time_clips_the_work),
        TEST(time_that_was_not_recorded_is_not_idle),
        TEST(a_long_random_program_adds_up_and_its_savings_fit_in_its_waste),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
