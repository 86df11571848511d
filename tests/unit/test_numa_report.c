// Hand-made rows of locality, through the real report.
#include "gpuperf/clock.h"
#include "gpuperf/numa.h"
#include "gpuperf/views.h"
#include "scene.h"

#define MIB (INT64_C(1) << 20)
#define TEXT(text) gp_writer_text(scene->writer, text)
#define ADD(kind, ...) gp_write(scene->writer, scene->process, &GP_ROW(kind, __VA_ARGS__))

// Two nodes of 1 GiB. With a `gpu_node`, the scene's GPU hangs there.
static void describe_machine(struct scene *scene, int64_t gpu_node) {
    for (int node = 0; node < 2; node++) {
        gp_define(scene->writer, &GP_ROW(numa_node, .recording = 0, .node = node,
                                         .cpus = TEXT(node ? "4-7" : "0-3"), .memory = 1024 * MIB));
    }
    int64_t device = gp_define(scene->writer, &GP_ROW(device, .uuid = TEXT("GPU-1")));
    for (int i = 0; i < 2; i++) {
        gp_note(scene->writer, &GP_ROW(stream, .id = scene->streams[i], .device = device));
    }
    gp_note(scene->writer, &GP_ROW(process, .id = scene->process, .command = TEXT("./app -n 3")));
    gp_define(scene->writer, &GP_ROW(numa_gpu, .recording = 0, .uuid = TEXT("GPU-1"),
                                     .pci = TEXT("0000:c1:00.0"), .node = gpu_node));
    gp_note(scene->writer, &GP_ROW(property, .recording = 0, .name = TEXT("numa.placement"),
                                   .value = TEXT(GP_NUMA_RECORDED)));
}

// The report, with each run of spaces made one.
static const char *report(struct scene *scene) {
    struct gp_error error;
    struct gp_selection *selection =
        gp_selection_create(trace_of_scene(scene), &(struct gp_selection_request){0}, &error);
    free(scene->printed);
    size_t size;
    struct gp_listing listing = {.stream = open_memstream(&scene->printed, &size), .width = 400};
    assert_true(gp_print_locality(selection, &listing, &error));
    fclose(listing.stream);
    gp_selection_free(selection);
    char *out = scene->printed;
    for (const char *at = scene->printed; *at; at++) {
        if (*at != ' ' || at[1] != ' ') {
            *out++ = *at;
        }
    }
    *out = '\0';
    return scene->printed;
}

static void add_run(struct scene *scene, int thread, int64_t node, int64_t ms) {
    ADD(numa_run, .start = 0, .duration = GP_SECOND, .thread = scene->threads[thread], .node = node,
        .cpu_time = ms * GP_MILLISECOND);
}

static void add_pages(struct scene *scene, int64_t start, const char *sort, int64_t node,
                      int64_t mib, const char *policy) {
    ADD(numa_pages, .start = start, .name = TEXT(sort), .node = node, .bytes = mib * MIB,
        .policy = TEXT(policy));
}

static void pages_are_those_of_the_largest_survey(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 0);
    add_pages(scene, 1, "heap", 0, 10, "default");
    add_pages(scene, 2, "heap", 0, 100, "default");
    add_pages(scene, 2, "file", 1, 20, "default");
    add_pages(scene, 3, "heap", 0, 50, "default");
    add_pages(scene, 4, "pinned", 0, 8, NULL);
    add_pages(scene, 5, "pinned", GP_NULL, 0, NULL);
    assert_has_text(report(scene), "\n100 0 0 100 MiB 0 B 8.00 MiB\n"
                                   "100 1 0 20.0 MiB 20.0 MiB 0 B\n");
}

static void only_a_thread_that_calls_cuda_must_be_near_its_gpu(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 1);
    ADD_CALL(scene, "cudaLaunchKernel", 0, 5, 1);
    add_run(scene, 0, 1, 900);
    add_run(scene, 0, 0, 100);
    add_run(scene, 1, 0, 1000);
    assert_null(strstr(report(scene), "numactl"));
}

static void a_launching_thread_on_the_far_node_is_flagged(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 1);
    ADD_CALL(scene, "cudaLaunchKernel", 0, 5, 1);
    add_run(scene, 0, 1, 400);
    add_run(scene, 0, 0, 600);
    assert_has_text(report(scene), "which calls CUDA, ran elsewhere for 60% of its 1.00 s");
    assert_has_text(scene->printed, "numactl --cpunodebind=1 --membind=1 ./app -n 3\n");
}

static void a_process_that_could_outgrow_the_node_is_not_bound_to_it(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 1);
    add_pages(scene, 1, "heap", 0, 900, "default");
    assert_has_text(report(scene), "numactl --cpunodebind=1 --preferred=1 ./app");
}

static void files_interleaving_and_unknown_nodes_are_no_fault(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 1);
    add_pages(scene, 1, "heap", 0, 60, "interleave:0-1");
    add_pages(scene, 1, "heap", 1, 40, "interleave:0-1");
    add_pages(scene, 1, "file", 0, 300, "default");
    ADD(numa_buffer, .start = 1, .size = 64 * MIB, .bytes = 64 * MIB);
    assert_null(strstr(report(scene), "numactl"));
}

static void with_the_gpus_node_unknown_nothing_is_advised(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, GP_NULL);
    add_run(scene, 0, 1, 1000);
    add_pages(scene, 1, "heap", 0, 100, "default");
    assert_null(strstr(report(scene), "numactl"));
}

static void with_no_gpu_pages_belong_where_the_process_runs(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 0);
    scene->process = gp_define(scene->writer, &GP_ROW(process, .recording = 0, .pid = 200));
    add_run(scene, 0, 1, 1000);
    add_pages(scene, 1, "heap", 0, 100, "default");
    assert_has_text(report(scene), "Process 200 runs on node 1. Of its own 100 MiB of pages, "
                                   "100 MiB lie elsewhere.");
}

static void accesses_give_their_ratio_and_cpi(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 0);
    static const struct {
        const char *name;
        int thread;
        int64_t count;
    } samples[] = {{"local", 0, 100},   {"local", 0, 100},         {"remote", 0, 500},
                   {"cycles", 0, 3000}, {"instructions", 0, 2000}, {"remote", 1, 100}};
    for (size_t i = 0; i < GP_COUNT_OF(samples); i++) {
        ADD(numa_sample, .start = 1, .name = TEXT(samples[i].name), .node = 1,
            .thread = scene->threads[samples[i].thread], .count = samples[i].count);
    }
    assert_has_text(report(scene), "\n100 200 600 3.0 1.5\n");
    assert_has_text(scene->printed, "\n100 101 200 500 2.5 1.5\n100 102 0 100 - -\n");
}

static void loads_are_grouped_by_region_and_node(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 0);
    static const char *const servers[] = {"remote memory", "cache", NULL};
    for (int i = 0; i < 3; i++) {
        ADD(numa_sample, .start = 1, .name = TEXT("load"), .home = 1, .region = TEXT("[heap]"),
            .latency = 100 + 100 * i, .source = TEXT(servers[i]));
    }
    assert_has_text(report(scene), "\n100 1 3 200.0 300 50.0% [heap]\n");
}

static void add_traffic(struct scene *scene, const char *name, int64_t thread, int64_t second,
                        int64_t bytes) {
    ADD(numa_traffic, .start = second * GP_SECOND, .duration = GP_SECOND, .name = TEXT(name),
        .thread = thread, .bytes = bytes);
}

// The thread has a group for one second of the process's two.
static void traffic_is_a_mean_of_the_readings_that_worked(void **state) {
    struct scene *scene = *state;
    describe_machine(scene, 0);
    add_traffic(scene, "total", GP_NULL, 0, 100);
    add_traffic(scene, "total", GP_NULL, 1, GP_NULL);
    add_traffic(scene, "total", scene->threads[0], 1, 600);
    add_traffic(scene, "occupancy", GP_NULL, 0, 10);
    add_traffic(scene, "occupancy", GP_NULL, 1, 30);
    add_traffic(scene, "occupancy", scene->threads[0], 1, 80);
    assert_has_text(report(scene), "\n100 60 B 400 B\n");
    assert_has_text(scene->printed, "\n100 101 80 B 600 B\n100 (others) 20 B 100 B\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(pages_are_those_of_the_largest_survey),
        SCENE_TEST(only_a_thread_that_calls_cuda_must_be_near_its_gpu),
        SCENE_TEST(a_launching_thread_on_the_far_node_is_flagged),
        SCENE_TEST(a_process_that_could_outgrow_the_node_is_not_bound_to_it),
        SCENE_TEST(files_interleaving_and_unknown_nodes_are_no_fault),
        SCENE_TEST(with_the_gpus_node_unknown_nothing_is_advised),
        SCENE_TEST(with_no_gpu_pages_belong_where_the_process_runs),
        SCENE_TEST(accesses_give_their_ratio_and_cpi),
        SCENE_TEST(loads_are_grouped_by_region_and_node),
        SCENE_TEST(traffic_is_a_mean_of_the_readings_that_worked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
