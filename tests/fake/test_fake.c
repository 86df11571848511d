/* Pins the fake to what CUPTI was seen to do on a GPU, and checks its switches. CUDA cannot be
 * started twice, so each test runs in a process of its own. */
#include "../scenarios/scenario.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <cupti.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 65536,
    BUFFER_COUNT = 16,
    KERNEL_LIMIT = 64,
    MINUTE_MS = 60000
};

static struct {
    _Alignas(8) uint8_t buffers[BUFFER_COUNT][BUFFER_BYTES];
    int lent, stolen, kernel_count, timed, spans, fatal_errors;
    CUpti_ActivityKernel9 kernels[KERNEL_LIMIT];
} client;

static void lend(uint8_t **buffer, size_t *size, size_t *max_records) {
    REQUIRE(client.lent < BUFFER_COUNT);
    *buffer = client.buffers[client.lent++];
    *size = BUFFER_BYTES;
    *max_records = 0;
}

static CUptiResult read_records(uint8_t *buffer, size_t bytes) {
    CUpti_Activity *record = NULL;
    CUptiResult result;
    while (!(result = cuptiActivityGetNextRecord(buffer, bytes, &record))) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            const CUpti_ActivityKernel9 *kernel = (void *)record;
            REQUIRE(client.kernel_count < KERNEL_LIMIT);
            client.kernels[client.kernel_count++] = *kernel;
            client.timed += kernel->start < kernel->end;
        }
        client.spans += record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
    }
    return result;
}

static void take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    REQUIRE(!context && !stream && used <= size);
    EXPECT(read_records(buffer, used), CUPTI_ERROR_MAX_LIMIT_REACHED);
}

static void steal(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    REQUIRE(!context && !stream && buffer && used <= size);
    client.stolen++;
}

static void set_flag(CUpti_ActivityAttribute attribute, uint8_t value) {
    CHECK(cuptiActivitySetAttribute(attribute, &(size_t){1}, &value));
}

static struct kernels start_tracing(void) {
    set_flag(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, 1);
    set_flag(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 1);
    CHECK(cuptiActivityRegisterCallbacks(lend, take));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    return start_cuda();
}

static void run_empty(const struct kernels *kernels, long count) {
    cudaStream_t stream = new_stream();
    launch_many(kernels->empty, count, stream);
    CHECK(cudaStreamSynchronize(stream));
}

static struct kernels hang_after_five(void) {
    struct kernels kernels = start_tracing();
    run_empty(&kernels, 5);
    launch(kernels.spin, (uint64_t)MINUTE_MS * NS_PER_MS, new_stream());
    return kernels;
}

static void a_running_kernel_holds_back_its_buffer_until_a_forced_flush(void) {
    hang_after_five();
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.kernel_count, 0);
    CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    assert_int_equal(client.kernel_count, 6);
    assert_int_equal(client.timed, 5);
}

static void only_a_flush_completes_records_in_place(void) {
    hang_after_five();
    assert_int_equal(read_records(client.buffers[0], BUFFER_BYTES), CUPTI_ERROR_INVALID_KIND);
    assert_int_equal(client.timed, 0);
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(read_records(client.buffers[0], BUFFER_BYTES), CUPTI_ERROR_INVALID_KIND);
    assert_int_equal(client.timed, 5);

    uint32_t version;
    CHECK(cuptiGetVersion(&version));
    size_t record_bytes = version == 22 ? 208 : 216;
    const CUpti_ActivityKernel9 *running = (void *)(client.buffers[0] + 5 * record_bytes);
    assert_int_equal((uint32_t)running->kind, 0x8000000a);
    assert_string_equal(running->name, "spin");
    assert_int_equal(running->start, 0);
}

static void later_work_on_another_stream_is_held_back_in_a_new_buffer(void) {
    struct kernels kernels = hang_after_five();
    CHECK(cuptiActivityFlushAll(0));
    run_empty(&kernels, 3);
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.lent, 2);
    assert_int_equal(client.kernel_count, 0);
}

static void a_long_kernel_arrives_with_its_true_duration(void) {
    launch(start_tracing().spin, 20 * NS_PER_MS, NULL);
    CHECK(cuptiActivityFlushAll(0));
    CHECK(cudaDeviceSynchronize());
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.kernel_count, 1);
    assert_int_equal((client.kernels[0].end - client.kernels[0].start) / NS_PER_MS, 20);
}

static void fault_after_ten(bool pinned) {
    struct kernels kernels = start_tracing();
    set_flag(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, pinned);
    run_empty(&kernels, 10);
    launch(kernels.fault, BAD_ADDRESS, NULL);
    launch_many(kernels.empty, 2, NULL);
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.kernel_count, 0);
    CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    assert_int_equal(client.kernel_count, 13);
}

static void a_fault_spares_earlier_times_in_pinned_mode(void) {
    fault_after_ten(true);
    assert_int_equal(client.timed, 10);
}

static void a_fault_loses_every_time_otherwise(void) {
    fault_after_ten(false);
    assert_int_equal(client.timed, 0);
}

static void a_second_client_gets_the_buffers_that_the_first_lent(void) {
    struct kernels kernels = start_tracing();
    run_empty(&kernels, 5);
    CHECK(cuptiActivityRegisterCallbacks(lend, steal));
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.stolen, 1);
    assert_int_equal(client.kernel_count, 0);
}

static void sleep_on_stream(void *ms) {
    sleep_ms((long)ms);
}

static void work_waits_for_host_functions_and_events(void) {
    struct kernels kernels = start_tracing();
    cudaStream_t first = new_stream();
    cudaStream_t second = new_stream();
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    launch(kernels.empty, 0, first);
    CHECK(cudaLaunchHostFunc(first, sleep_on_stream, (void *)10));
    CHECK(cudaEventRecord(event, first));
    CHECK(cudaStreamWaitEvent(second, event, 0));
    launch(kernels.empty, 0, second);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaEventDestroy(event));
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.timed, 2);
    assert_true(client.kernels[1].start >= client.kernels[0].end + 10 * NS_PER_MS);
}

static void replay_three_nodes_twice(const struct kernels *kernels) {
    cudaStream_t stream = new_stream();
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_many(kernels->empty, 3, stream);
    replay_capture(stream, 2);
    CHECK(cuptiActivityFlushAll(0));
}

static void a_graph_gives_nodes_that_share_a_launch_or_else_spans(void) {
    struct kernels kernels = start_tracing();
    replay_three_nodes_twice(&kernels);
    assert_int_equal(client.timed, 6);
    assert_int_equal(client.kernels[2].graphNodeId, 0x200000002);
    assert_int_equal(client.kernels[2].correlationId, client.kernels[0].correlationId);
    assert_int_not_equal(client.kernels[3].correlationId, client.kernels[0].correlationId);

    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
    replay_three_nodes_twice(&kernels);
    assert_int_equal(client.kernel_count, 6);
    assert_int_equal(client.spans, 2);
}

static void switches_drop_and_spoil_records_and_wrap_ids(void) {
    struct kernels kernels = start_tracing();
    run_empty(&kernels, 10);
    CHECK(cuptiActivityFlushAll(0));
    size_t dropped;
    CHECK(cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped));
    assert_int_equal(dropped, 2);
    assert_int_equal(client.kernel_count, 8);
    assert_int_equal(client.timed, 5);
    assert_int_equal(client.kernels[0].correlationId, 0xffffffff);
    assert_int_equal(client.kernels[1].correlationId, 1);
}

static void shuffled_records_all_arrive_out_of_order(void) {
    struct kernels kernels = start_tracing();
    run_empty(&kernels, 50);
    CHECK(cuptiActivityFlushAll(0));
    assert_int_equal(client.timed, 50);
    int steps_back = 0;
    for (int i = 1; i < 50; i++) {
        steps_back += client.kernels[i].start < client.kernels[i - 1].start;
    }
    assert_int_not_equal(steps_back, 0);
}

static void count_fatal(void *count, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data) {
    *(int *)count += data && domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR;
}

static void a_fatal_error_is_announced_and_ends_tracing(void) {
    CUpti_SubscriberHandle subscriber;
    CHECK(cuptiSubscribe(&subscriber, count_fatal, &client.fatal_errors));
    CHECK(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_STATE));
    struct kernels kernels = start_tracing();
    run_empty(&kernels, 10);
    assert_int_equal(client.fatal_errors, 1);
    assert_int_equal(client.kernel_count, 4);
    assert_int_equal(cuptiActivityFlushAll(0), CUPTI_ERROR_NOT_INITIALIZED);
}

#define TEST(function, switches) \
    { #function, function, switches }

static const struct test {
    const char *name;
    void (*run)(void);
    const char *switches;
} tests[] = {
    TEST(a_running_kernel_holds_back_its_buffer_until_a_forced_flush, ""),
    TEST(only_a_flush_completes_records_in_place, ""),
    TEST(later_work_on_another_stream_is_held_back_in_a_new_buffer, ""),
    TEST(a_long_kernel_arrives_with_its_true_duration, ""),
    TEST(a_fault_spares_earlier_times_in_pinned_mode, ""),
    TEST(a_fault_loses_every_time_otherwise, ""),
    TEST(a_second_client_gets_the_buffers_that_the_first_lent, ""),
    TEST(work_waits_for_host_functions_and_events, ""),
    TEST(a_graph_gives_nodes_that_share_a_launch_or_else_spans, ""),
    TEST(switches_drop_and_spoil_records_and_wrap_ids,
         "drop=5,zero_times=4,reversed_times=7,first_id=0xffffffff"),
    TEST(shuffled_records_all_arrive_out_of_order, "shuffle,newer,unknown_kind=3"),
    TEST(a_fatal_error_is_announced_and_ends_tracing, "fatal=4"),
};

static void run_entry(void **state) {
    ((const struct test *)*state)->run();
}

int main(int argc, char **argv) {
    const char *only = argc > 1 ? argv[1] : NULL;
    int failures = only != NULL; /* an unknown name fails */
    for (const struct test *test = tests; test < tests + sizeof tests / sizeof *tests; test++) {
        if (only && strcmp(only, test->name) == 0) {
            const struct CMUnitTest one[] = {{test->name, run_entry, NULL, NULL, (void *)test}};
            return cmocka_run_group_tests(one, NULL, NULL);
        }
        if (!only) {
            int status = -1;
            if (fork() == 0) {
                setenv("FAKE_CUDA", test->switches, 1);
                CHECK(execl("/proc/self/exe", argv[0], test->name, NULL));
            }
            wait(&status);
            failures += status != 0;
        }
    }
    return failures;
}
