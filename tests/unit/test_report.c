// What `report --sort` counts and shows, for a few hand-made rows.
#include "scene.h"

static void kernels_are_ranked_by_total_with_their_launch_cost_and_delay(void **state) {
    struct scene *scene = *state;
    ADD_CALL(scene, "cudaLaunchKernel", 0, 4, 1);
    ADD_CALL(scene, "cudaLaunchKernel", 10, 6, 2);
    ADD_CALL(scene, "cuLaunchKernel", 20, 3, 3);
    ADD_WORK(scene, kernel, "small", 10, 10, 1);
    ADD_WORK(scene, kernel, "small", 40, 15, 2);
    ADD_WORK(scene, kernel, "large", 60, 75, 3);
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "+delay,launch"),
                        "kernel,calls,total_ns,share_percent,mean_ns,min_ns,p50_ns,p99_ns,max_ns,"
                        "launch_ns,delay_ns,untimed\n"
                        "large,1,75,75,75,75,75,75,75,3,40,0\n"
                        "small,2,25,25,13,10,10,15,15,5,10,0\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "max", .order = "calls"),
                        "kernel,max_ns\nsmall,15\nlarge,75\n");
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "kernel", .fields = "max", .order = "kernel:desc"),
        "kernel,max_ns\nsmall,15\nlarge,75\n");
}

static void a_slow_first_launch_does_not_skew_the_delay(void **state) {
    struct scene *scene = *state;
    int64_t delays_ns[] = {9000, 7, 8};
    for (int64_t i = 0; i < 3; i++) {
        ADD_CALL(scene, "launch", 10000 * i, 4, i + 1);
        ADD_WORK(scene, kernel, "k", 10000 * i + delays_ns[i], 10, i + 1);
    }
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "delay"),
                        "kernel,delay_ns\nk,8\n");
}

static void api_alone_counts_cpu_time_and_beside_a_gpu_key_counts_gpu_time(void **state) {
    struct scene *scene = *state;
    ADD_CALL(scene, "cudaLaunchKernel", 0, 4, 1, .result = 0);
    ADD_CALL(scene, "cudaLaunchKernel", 5, 2, 2, .result = 9);
    ADD_CALL(scene, "cudaStreamQuery", 8, 1, 3, .result = 600);
    ADD_WORK(scene, kernel, "k", 10, 100, 1);
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "api", .fields = "calls,total,failed"),
        "api,calls,total_ns,failed\ncudaLaunchKernel,2,6,1\ncudaStreamQuery,1,1,0\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "api,kernel", .fields = "calls,total"),
                        "api,kernel,calls,total_ns\ncudaLaunchKernel,k,1,100\n");
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "api", .fields = "total", .filters = {"stream=7"}),
        "api,total_ns\ncudaLaunchKernel,100\n");
}

static void untimed_work_is_counted_and_its_time_is_unknown(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, kernel, "mixed", 10, 5, 1);
    ADD_WORK(scene, kernel, "mixed", GP_NULL, GP_NULL, 2);
    ADD_WORK(scene, kernel, "reversed", 20, -7, 3);
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "calls,total,min,untimed"),
                        "kernel,calls,total_ns,min_ns,untimed\nmixed,2,5,5,1\nreversed,1,,,1\n");
    assert_has_text(ANSWER(scene, .sort = "kernel"), "2 untimed");
}

static void work_with_no_call_is_kept_and_work_before_its_call_has_no_delay(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, kernel, "early", 90, 5, 1);
    ADD_WORK(scene, kernel, "orphan", 200, 3, 2);
    ADD_CALL(scene, "launch", 100, 4, 1);
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "api,kernel", .fields = "launch,delay,uncorrelated"),
        "api,kernel,launch_ns,delay_ns,uncorrelated\nlaunch,early,4,,0\n,orphan,,,1\n");
    assert_has_text(ANSWER(scene, .is_info = true, .format = GP_FORMAT_CSV),
                    "trace,0,uncorrelated,1\ntrace,0,skewed,1\ntrace,0,worst_skew_ns,10\n");
}

static void ids_that_agree_in_32_bits_or_across_processes_do_not_join(void **state) {
    struct scene *scene = *state;
    ADD_CALL(scene, "after", 20, 1, (INT64_C(1) << 32) + 5);
    ADD_CALL(scene, "before", 10, 1, 5);
    ADD_WORK(scene, kernel, "second", 30, 2, (INT64_C(1) << 32) + 5);
    ADD_WORK(scene, kernel, "first", 40, 3, 5);
    scene->process = gp_define(scene->writer, &GP_ROW(process, .pid = 200));
    ADD_WORK(scene, kernel, "stranger", 50, 1, 5);
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel,api", .fields = "calls"),
                        "kernel,api,calls\nfirst,before,1\nsecond,after,1\nstranger,,1\n");
}

static void add_nested_ranges(struct scene *scene) {
    ADD_RANGE(scene, "step", 0, 100);
    ADD_RANGE(scene, "step", 5, 50);
    ADD_ROW(scene, range, "aten::mm", 10, 10, .thread = scene->threads[0],
            .source = gp_writer_text(scene->writer, GP_SOURCE_OPERATOR));
    ADD_RANGE(scene, "elsewhere", 0, 900, .thread = scene->threads[1]);
    ADD_CALL(scene, "launch", 10, 1, 1);
    ADD_CALL(scene, "launch", 20, 1, 2);
    ADD_CALL(scene, "launch", 100, 1, 3);
    ADD_WORK(scene, kernel, "gemm", 500, 40, 1);
    ADD_WORK(scene, kernel, "add", 600, 2, 2);
    ADD_WORK(scene, kernel, "late", 700, 1, 3);
}

static void work_belongs_to_the_innermost_range_at_its_launch(void **state) {
    struct scene *scene = *state;
    add_nested_ranges(scene);
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "range", .fields = "calls,total,inclusive,ranges,open"),
        "range,calls,total_ns,inclusive_ns,ranges,range_ns\n"
        "aten::mm,1,40,40,1,10\n"
        "step,1,2,42,2,150\n"
        ",1,1,,,\n"
        "elsewhere,0,0,0,1,900\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "annotation", .fields = "total"),
                        "annotation,total_ns\nstep,42\n,1\nelsewhere,0\n");
}

static void a_range_filter_keeps_work_at_any_depth(void **state) {
    struct scene *scene = *state;
    add_nested_ranges(scene);
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "kernel", .fields = "calls", .filters = {"range=st*"}),
        "kernel,calls\ngemm,1\nadd,1\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "calls",
                                   .filters = {"range=step", "operator!=aten::*"}),
                        "kernel,calls\nadd,1\n");
}

static void globs_of_one_key_are_alternatives_and_different_keys_must_all_match(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, kernel, "void ops::scale<int>(int*)", 0, 4, 1);
    ADD_WORK(scene, kernel, "add", 10, 3, 2, .stream = scene->streams[1]);
    ADD_WORK(scene, kernel, "other", 20, 2, 3);
    ADD_WORK(scene, memcpy, "Memcpy HtoD", 30, 1, 4);
    assert_string_equal(CSV_ANSWER(scene, .sort = "kind", .fields = "total",
                                   .filters = {"kernel=scale", "kernel=add", "memcpy=*HtoD"}),
                        "kind,total_ns\nkernel,7\nmemcpy,1\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "total",
                                   .filters = {"kernel=scale", "kernel=add", "stream=8"}),
                        "kernel,total_ns\nadd,3\n");
}

static void a_window_takes_whole_the_events_that_overlap_it(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, kernel, "ends at from", 90, 10, 1);
    ADD_WORK(scene, kernel, "straddles from", 95, 6, 2);
    ADD_WORK(scene, kernel, "instant at from", 100, 0, 3);
    ADD_WORK(scene, kernel, "straddles to", 199, 50, 4);
    ADD_WORK(scene, kernel, "starts at to", 200, 1, 5);
    ADD_WORK(scene, kernel, "untimed", GP_NULL, GP_NULL, 6);
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "kernel", .fields = "total", .time = "100ns,200ns"),
        "kernel,total_ns\nstraddles to,50\nstraddles from,6\ninstant at from,0\n");
    assert_has_text(ANSWER(scene, .time = "100ns,200ns", .format = GP_FORMAT_JSON),
                    "\"span_ns\": 100, \"busy_ns\": 2,");
}

static void bandwidth_is_of_the_copies_that_were_timed(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, memcpy, "HtoD", 0, 100, 1, .bytes = 2500);
    ADD_WORK(scene, memcpy, "HtoD", GP_NULL, GP_NULL, 2, .bytes = 1000);
    assert_string_equal(CSV_ANSWER(scene, .sort = "memcpy", .fields = "bytes,GB/s"),
                        "memcpy,bytes,gb_per_s\nHtoD,3500,25\n");
}

static void faults_are_not_bytes(void **state) {
    struct scene *scene = *state;
    ADD_ROW(scene, migration, "HtoD", 0, 10, .bytes = 4096);
    ADD_ROW(scene, migration, "GPU fault", 10, 5, .faults = 3);
    assert_string_equal(CSV_ANSWER(scene, .sort = "migration", .fields = "bytes,faults"),
                        "migration,bytes,faults\nHtoD,4096,\nGPU fault,,3\n");
}

static void graphs_count_their_replays_in_both_modes(void **state) {
    struct scene *scene = *state;
    for (int replay = 0; replay < 3; replay++) {
        ADD_WORK(scene, kernel, "a", 100 * replay, 10, replay, .graph = 2, .node = 21);
        ADD_WORK(scene, memset, "b", 100 * replay + 10, 5, replay, .graph = 2, .node = 20);
    }
    ADD_WORK(scene, graph, NULL, 500, 7, 9, .graph = 4);
    ADD_WORK(scene, kernel, "plain", 600, 1, 10);
    assert_string_equal(CSV_ANSWER(scene, .sort = "graph", .fields = "calls,replays,total"),
                        "graph,graph_label,calls,replays,total_ns\n2,2,6,3,45\n4,4,1,1,7\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "total"),
                        "kernel,total_ns\na,30\nplain,1\n");
}

static void a_shape_shows_its_occupancy(void **state) {
    struct scene *scene = *state;
    int64_t shape = gp_define(scene->writer,
                              &GP_ROW(shape, .grid_x = 8, .grid_y = 2, .grid_z = 1, .block_x = 256,
                                      .block_y = 1, .block_z = 1, .registers = 64, .shared = 0));
    ADD_WORK(scene, kernel, "k", 0, 1, 1, .shape = shape);
    assert_string_equal(CSV_ANSWER(scene, .sort = "shape", .fields = "occupancy"),
                        "shape,occupancy_percent\ngrid 8x2 block 256 regs 64,50\n");
}

static void a_callback_holds_its_stream_from_the_end_of_the_work_before_it(void **state) {
    struct scene *scene = *state;
    ADD_CALL(scene, "cudaStreamAddCallback", 10, 1, 2);
    ADD_CALL(scene, "cudaLaunchHostFunc", 500, 1, 4);
    ADD_WORK(scene, kernel, "before", 5, 95, 1);
    ADD_WORK(scene, kernel, "other stream", 5, 110, 3, .stream = scene->streams[1]);
    ADD_WORK(scene, callback, "behind", 130, 20, 2, .thread = scene->threads[1], .status = 700);
    ADD_WORK(scene, callback, "alone", 508, 4, 4, .thread = scene->threads[1]);
    assert_string_equal(
        CSV_ANSWER(scene, .sort = "callback,thread", .fields = "total,delay,held,failed"),
        "callback,thread,thread_label,total_ns,delay_ns,held_ns,failed\n"
        "behind,102,102,20,120,50,1\n"
        "alone,102,102,4,8,12,\n");
}

static void hostile_names_stay_text_and_stay_apart(void **state) {
    struct scene *scene = *state;
    char *long_name = gp_format("%0100000d", 0);
    ADD_WORK(scene, kernel, "=cmd(\"a,b\")", 0, 6, 1);
    ADD_WORK(scene, kernel, "\033[2J\xff", 0, 5, 2);
    ADD_WORK(scene, kernel, NULL, 0, 4, 3);
    ADD_WORK(scene, kernel, long_name, 0, 3, 4);
    long_name[50000] = '1';
    ADD_WORK(scene, kernel, long_name, 0, 2, 5);
    assert_has_text(CSV_ANSWER(scene, .sort = "kernel", .fields = "total"),
                    "\"'=cmd(\"\"a,b\"\")\",6\n\\x1b[2J\\xff,5\n,4\n000");
    assert_has_text(ANSWER(scene, .sort = "kernel", .format = GP_FORMAT_JSON), long_name);
    assert_has_text(scene->printed, "{\"kernel\": null, \"calls\": 1, \"total_ns\": 4,");
    assert_has_text(ANSWER(scene, .sort = "kernel", .fields = "calls", .width = 40),
                    "    1  \\x1b[2J\\xff\n"
                    "    1  -\n"
                    "    1  00000000000..000000000000000000..\n"
                    "    1  00000000000..000000001000000000..\n");
    free(long_name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(kernels_are_ranked_by_total_with_their_launch_cost_and_delay),
        SCENE_TEST(a_slow_first_launch_does_not_skew_the_delay),
        SCENE_TEST(api_alone_counts_cpu_time_and_beside_a_gpu_key_counts_gpu_time),
        SCENE_TEST(untimed_work_is_counted_and_its_time_is_unknown),
        SCENE_TEST(work_with_no_call_is_kept_and_work_before_its_call_has_no_delay),
        SCENE_TEST(ids_that_agree_in_32_bits_or_across_processes_do_not_join),
        SCENE_TEST(work_belongs_to_the_innermost_range_at_its_launch),
        SCENE_TEST(a_range_filter_keeps_work_at_any_depth),
        SCENE_TEST(globs_of_one_key_are_alternatives_and_different_keys_must_all_match),
        SCENE_TEST(a_window_takes_whole_the_events_that_overlap_it),
        SCENE_TEST(bandwidth_is_of_the_copies_that_were_timed),
        SCENE_TEST(faults_are_not_bytes),
        SCENE_TEST(graphs_count_their_replays_in_both_modes),
        SCENE_TEST(a_shape_shows_its_occupancy),
        SCENE_TEST(a_callback_holds_its_stream_from_the_end_of_the_work_before_it),
        SCENE_TEST(hostile_names_stay_text_and_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
