/* Scenarios of things that happen at once: streams, threads, host functions and callbacks. */
#include "scenario.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CALLBACK_WAIT_MS = 5000
};

struct tally {
    atomic_long succeeded, failed;
};

/* These four are exported, so that a profiler can name them. */
void scenario_blocking_function(void *ms) {
    sleep_ms((long)ms);
}

void scenario_host_function(void *tally) {
    ((struct tally *)tally)->succeeded++;
}

void scenario_runtime_callback(cudaStream_t stream, cudaError_t status, void *argument) {
    (void)stream;
    struct tally *tally = argument;
    atomic_fetch_add(status == cudaSuccess ? &tally->succeeded : &tally->failed, 1);
}

void scenario_driver_callback(CUstream stream, CUresult status, void *argument) {
    scenario_runtime_callback(stream, (cudaError_t)status, argument);
}

static void overlap(char **arguments) {
    long ms = number(arguments, 0, 50);
    struct kernels kernels = start_cuda_eagerly();
    cudaStream_t first = new_stream();
    cudaStream_t second = new_stream();
    launch(kernels.spin, ms * NS_PER_MS, first);
    launch(kernels.spin, ms * NS_PER_MS, second);
    CHECK(cudaLaunchHostFunc(first, scenario_blocking_function, (void *)ms));
    launch(kernels.empty, 0, first);
    CHECK(cudaDeviceSynchronize());
}

static void long_kernel(char **arguments) {
    long ms = number(arguments, 0, 1000);
    struct kernels kernels = start_cuda_eagerly();
    cudaStream_t slow = new_stream();
    cudaStream_t quick = new_stream();
    launch_many(kernels.empty, 100, slow);
    launch(kernels.spin, ms * NS_PER_MS, slow);
    for (int i = 0; i < 10; i++) {
        launch_many(kernels.empty, 10, quick);
        CHECK(cudaStreamSynchronize(quick));
        sleep_ms(ms / 20);
    }
    CHECK(cudaDeviceSynchronize());
}

static void hang(char **arguments) {
    long ms = number(arguments, 0, 3000);
    struct kernels kernels = start_cuda_eagerly();
    cudaStream_t stuck = new_stream();
    cudaStream_t other = new_stream();
    launch_many(kernels.empty, 1000, stuck);
    CHECK(cudaStreamSynchronize(stuck));
    launch(kernels.spin, ms * NS_PER_MS, stuck);
    launch_many(kernels.scale_float, 2, stuck);
    launch_many(kernels.scale_int, 5, other);
    CHECK(cudaStreamSynchronize(other));
    puts("ready");
    CHECK(cudaStreamSynchronize(stuck));
}

static void backlog(char **arguments) {
    struct kernels kernels = start_cuda_eagerly();
    launch(kernels.spin, 500 * NS_PER_MS, NULL);
    launch_many(kernels.empty, number(arguments, 0, 20000), NULL);
    CHECK(cudaDeviceSynchronize());
}

struct team {
    CUkernel kernel;
    pthread_barrier_t all_launched;
    atomic_int next_index;
};

static void *long_lived(void *argument) {
    struct team *team = argument;
    char name[16];
    snprintf(name, sizeof name, "worker-%hu", (unsigned short)team->next_index++);
    CHECK(pthread_setname_np(pthread_self(), name));
    launch_many(team->kernel, 5, NULL);
    pthread_barrier_wait(&team->all_launched);
    launch_many(team->kernel, 5, NULL);
    return NULL;
}

static void *short_lived(void *kernel) {
    CHECK(pthread_setname_np(pthread_self(), "brief"));
    launch(kernel, 0, NULL);
    return NULL;
}

static void threads(char **arguments) {
    long live_count = number(arguments, 0, 256);
    long brief_count = number(arguments, 1, 1000);
    struct team team = {.kernel = start_cuda().empty};
    pthread_t *live = calloc(live_count + 1, sizeof *live);
    if (!live) {
        abort();
    }
    CHECK(pthread_barrier_init(&team.all_launched, NULL, live_count + 1));
    for (long i = 0; i < live_count; i++) {
        live[i] = start_thread(long_lived, &team);
    }
    pthread_barrier_wait(&team.all_launched);
    for (long i = 0; i < live_count; i++) {
        CHECK(pthread_join(live[i], NULL));
    }
    free(live);
    for (long i = 0; i < brief_count; i++) {
        CHECK(pthread_join(start_thread(short_lived, team.kernel), NULL));
    }
    CHECK(cudaDeviceSynchronize());
}

static void *launch_burst(void *kernel) {
    launch_many(kernel, 50, NULL);
    return NULL;
}

static void bursts(char **arguments) {
    struct kernels kernels = start_cuda_eagerly();
    launch(kernels.spin, 1000 * NS_PER_MS, NULL);
    for (long i = 0; i < number(arguments, 0, 100); i++) {
        CHECK(pthread_join(start_thread(launch_burst, kernels.empty), NULL));
    }
    CHECK(cudaDeviceSynchronize());
}

static void *keep_copying(void *is_over) {
    CHECK(cudaSetDevice(0));
    cudaStream_t stream = new_stream();
    void *word;
    CHECK(cudaMalloc(&word, sizeof(long)));
    for (long sent = 1; !*(atomic_bool *)is_over; sent++) {
        long found = 0;
        CHECK(cudaMemcpyAsync(word, &sent, sizeof sent, cudaMemcpyHostToDevice, stream));
        sleep_ms(1);
        CHECK(cudaMemcpyAsync(&found, word, sizeof found, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        EXPECT(found, sent);
    }
    return NULL;
}

static void copier(char **arguments) {
    CUkernel spin = start_cuda_eagerly().spin;
    atomic_bool is_over = false;
    pthread_t thread = start_thread(keep_copying, &is_over);
    sleep_ms(50);
    launch(spin, number(arguments, 0, 100) * NS_PER_MS, new_stream());
    CHECK(cudaDeviceSynchronize());
    is_over = true;
    CHECK(pthread_join(thread, NULL));
}

static void add_callback(long form, cudaStream_t stream, struct tally *tally) {
    switch (form % 4) {
    case 0:
        CHECK(cudaStreamAddCallback(stream, scenario_runtime_callback, tally, 0));
        break;
    case 1:
        CHECK(cudaLaunchHostFunc(stream, scenario_host_function, tally));
        break;
    case 2:
        CHECK(cuStreamAddCallback(stream, scenario_driver_callback, tally, 0));
        break;
    default:
        CHECK(cuLaunchHostFunc(stream, scenario_host_function, tally));
    }
}

static void callbacks(char **arguments) {
    long count = number(arguments, 0, 1000);
    struct kernels kernels = start_cuda_eagerly();
    cudaStream_t stream = new_stream();
    static struct tally tally;
    for (long i = 0; i < count; i++) {
        launch(kernels.empty, 0, stream);
        add_callback(i, stream, &tally);
    }
    CHECK(cudaStreamSynchronize(stream));

    /* The spin keeps the fault from happening before the calls behind it are made. */
    launch(kernels.spin, 50 * NS_PER_MS, stream);
    launch(kernels.fault, BAD_ADDRESS, stream);
    add_callback(0, stream, &tally);
    add_callback(1, stream, &tally);
    EXPECT(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
    /* The wait can return before the callback has been told of the fault. */
    for (int ms = 0; ms < CALLBACK_WAIT_MS && !tally.failed; ms++) {
        sleep_ms(1);
    }
    EXPECT(tally.succeeded, count);
    EXPECT(tally.failed, 1);
}

static void graph_callback(char **arguments) {
    long replays = number(arguments, 0, 5);
    struct kernels kernels = start_cuda();
    cudaStream_t stream = new_stream();
    struct tally tally = {0};
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(kernels.empty, 0, stream);
    CHECK(cudaLaunchHostFunc(stream, scenario_host_function, &tally));
    launch(kernels.empty, 0, stream);
    replay_capture(stream, replays);
    EXPECT(tally.succeeded, replays);
}

const struct scenario stream_scenarios[] = {
    {"overlap", "[MS=50]", overlap,
     "3 kernels: a spin of MS on each of two streams at once; then, on the first, "
     "scenario_blocking_function sleeps for MS, and 1 empty kernel follows."},
    {"long", "[MS=1000]", long_kernel,
     "201 kernels: 100 empty and a spin of MS on one stream; during its first half, 10 batches of "
     "10 "
     "empty on another."},
    {"hang", "[MS=3000]", hang,
     "1008 kernels: 1000 empty, which finish; a spin of MS with 2 demo::scale<float> behind it; 5 "
     "demo::scale<int> on another stream, which finish. Prints 'ready', then blocks in "
     "cudaStreamSynchronize until the spin ends."},
    {"backlog", "[N=20000]", backlog, "N + 1 kernels: a spin of 500 ms, and N empty behind it."},
    {"threads", "[LIVE=256] [BRIEF=1000]", threads,
     "10 x LIVE + BRIEF empty kernels: 10 from each of LIVE threads alive at once, named worker-0 "
     "and up; then 1 from each of BRIEF threads in turn, named brief."},
    {"bursts", "[N=100]", bursts,
     "50 x N + 1 kernels: a spin of 1 s, and behind it 50 empty from each of N threads in turn."},
    {"copier", "[MS=100]", copier,
     "1 kernel: a spin of MS, while another thread keeps copying a word to the GPU and back."},
    {"callbacks", "[N=1000]", callbacks,
     "N + 2 kernels. N empty, each followed in turn by cudaStreamAddCallback "
     "(scenario_runtime_callback), cudaLaunchHostFunc (scenario_host_function), "
     "cuStreamAddCallback "
     "(scenario_driver_callback) or cuLaunchHostFunc (scenario_host_function). Then a spin of 50 "
     "ms, "
     "the kernel fault, a scenario_runtime_callback that gets status 700, and a "
     "scenario_host_function that never runs. cudaStreamSynchronize returns 700; the status is 0."},
    {"graph-callback", "[REPLAYS=5]", graph_callback,
     "A graph of empty, scenario_host_function, empty: 2 x REPLAYS kernels, and REPLAYS runs of "
     "the "
     "function from one cudaLaunchHostFunc."},
    {0},
};
