/* Scenarios of ordinary work: launches, copies, graphs, modules and managed memory. */
#include "scenario.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    SMALL_BYTES = 4096,
    MANAGED_BYTES = 65536
};

/* The headers declare these only to programs built for per-thread default streams. */
__typeof__(cudaLaunchKernel) cudaLaunchKernel_ptsz;
__typeof__(cudaStreamSynchronize) cudaStreamSynchronize_ptsz;
__typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;

static void launch_shapes(const struct kernels *kernels, cudaStream_t stream) {
    for (int i = 0; i < 3; i++) {
        CHECK(cudaLaunchKernel(kernels->scale_float, (dim3){128, 1, 1}, (dim3){256, 1, 1}, NULL, 0,
                               stream));
    }
    for (int i = 0; i < 2; i++) {
        CHECK(cudaLaunchKernel(kernels->scale_int, (dim3){8, 4, 2}, (dim3){32, 2, 1}, NULL, 0,
                               stream));
    }
    cudaLaunchAttribute cluster = {.id = cudaLaunchAttributeClusterDimension,
                                   .val.clusterDim = {2, 1, 1}};
    cudaLaunchConfig_t config = {{4, 1, 1}, {64, 1, 1}, 1024, stream, &cluster, 1};
    CHECK(cudaLaunchKernelExC(&config, kernels->tile, NULL));
}

static void call_getters(void) {
    for (int i = 0; i < 10; i++) {
        int device;
        CHECK(cudaGetDevice(&device));
        CHECK(cudaGetLastError());
    }
}

static void basic(char **arguments) {
    (void)arguments;
    struct kernels kernels = start_cuda();
    cudaStream_t first = new_stream();
    cudaStream_t second = new_stream();
    cudaEvent_t event;
    void *input;
    void *output;
    void *pinned;
    static unsigned char pageable[MIB];
    CHECK(cudaEventCreate(&event));
    CHECK(cudaMalloc(&input, MIB));
    CHECK(cudaMalloc(&output, MIB));
    CHECK(cudaMallocHost(&pinned, MIB));

    CHECK(cudaMemset(output, 0, MIB));
    CHECK(cudaMemcpy(input, pageable, MIB, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpyAsync(input, pinned, MIB, cudaMemcpyHostToDevice, first));
    CHECK(cudaMemsetAsync(input, 7, SMALL_BYTES, first));
    launch_shapes(&kernels, first);
    launch(kernels.spin, 2 * NS_PER_MS, first);
    CHECK(cudaEventRecord(event, first));

    CHECK(cudaStreamWaitEvent(second, event, 0));
    launch_many(kernels.empty, 3, second);
    CHECK(cudaMemcpyAsync(output, input, MIB, cudaMemcpyDeviceToDevice, second));
    CHECK(cudaMemcpyAsync(pinned, output, MIB, cudaMemcpyDeviceToHost, second));
    call_getters();
    CHECK(cudaEventSynchronize(event));
    CHECK(cudaStreamSynchronize(second));
    CHECK(cudaMemcpy(pageable, output, SMALL_BYTES, cudaMemcpyDeviceToHost));
    EXPECT(pageable[0], 7);

    CHECK(cudaFree(input));
    CHECK(cudaFree(output));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaEventDestroy(event));
    CHECK(cudaStreamDestroy(first));
    CHECK(cudaStreamDestroy(second));
}

static void launches(char **arguments) {
    long count = number(arguments, 0, 1000);
    launch_many(start_cuda().empty, count, NULL);
    CHECK(cudaDeviceSynchronize());
}

static void graph(char **arguments) {
    struct kernels kernels = start_cuda();
    cudaStream_t stream = new_stream();
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_many(kernels.empty, number(arguments, 0, 10), stream);
    replay_capture(stream, number(arguments, 1, 5));
}

static void mixed(char **arguments) {
    (void)arguments;
    CUkernel kernel = start_cuda().empty;
    CUfunction function = (CUfunction)kernel;
    dim3 one = {1, 1, 1};
    CHECK(cudaLaunchKernel(kernel, one, one, NULL, 0, NULL));
    CHECK(cudaLaunchKernel_ptsz(kernel, one, one, NULL, 0, NULL));
    CHECK(
        cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim = one, .blockDim = one}, kernel, NULL));
    CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    CHECK(cuLaunchKernel_ptsz(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    CHECK(cuLaunchKernelEx(&(CUlaunchConfig){1, 1, 1, 1, 1, 1, 0, NULL, NULL, 0}, function, NULL,
                           NULL));
    EXPECT(cudaLaunchKernel(kernel, one, (dim3){4096, 1, 1}, NULL, 0, NULL), cudaErrorInvalidValue);
    EXPECT(cuLaunchKernel(function, 1, 1, 1, 4096, 1, 1, 0, NULL, NULL, NULL),
           CUDA_ERROR_INVALID_VALUE);
    CHECK(cudaStreamSynchronize_ptsz(NULL));
    CHECK(cuCtxSynchronize());
}

static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

static int input_is_open(void) {
    char byte;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, 0) <= 0 || read(STDIN_FILENO, &byte, 1) > 0;
}

static void steady(char **arguments) {
    long limit_ms = number(arguments, 0, 0) * 1000;
    long batch = number(arguments, 1, 10);
    struct kernels kernels = start_cuda();
    long start_ms = now_ms();
    long count = 0;
    puts("ready");
    do {
        launch_many(kernels.empty, batch, NULL);
        CHECK(cudaDeviceSynchronize());
        count += batch;
        sleep_ms(1);
    } while (limit_ms ? now_ms() - start_ms < limit_ms : input_is_open());
    printf("launched %ld\n", count);
}

static void reset(char **arguments) {
    long count = number(arguments, 0, 3);
    struct kernels kernels = start_cuda();
    for (long i = 0; i < count; i++) {
        launch_many(kernels.empty, 10, new_stream());
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
    }
    launch_many(kernels.empty, 10, new_stream());
    CHECK(cudaDeviceSynchronize());
}

static void run_module(const char *kernel_name, int launch_count) {
    char *ptx = ptx_with_kernel(kernel_name);
    CUmodule module;
    CUfunction function;
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&function, module, kernel_name));
    for (int i = 0; i < launch_count; i++) {
        CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    }
    CHECK(cuCtxSynchronize());
    CHECK(cuModuleUnload(module));
    free(ptx);
}

static void reload(char **arguments) {
    (void)arguments;
    CHECK(cudaSetDevice(0));
    run_module("module_one", 3);
    run_module("module_two", 5);
}

static void managed(char **arguments) {
    long rounds = number(arguments, 0, 4);
    struct kernels kernels = start_cuda();
    uint32_t *word;
    CHECK(cudaMallocManaged((void **)&word, MANAGED_BYTES, cudaMemAttachGlobal));
    *word = 0;
    for (long i = 0; i < rounds; i++) {
        launch(kernels.touch, (uintptr_t)word, NULL);
        CHECK(cudaDeviceSynchronize());
        EXPECT(*word, i + 1);
    }
    CHECK(cudaFree(word));
}

static void peer(char **arguments) {
    (void)arguments;
    int device_count = 0;
    int reachable = 0;
    CHECK(cudaGetDeviceCount(&device_count));
    if (device_count > 1) {
        CHECK(cudaDeviceCanAccessPeer(&reachable, 0, 1));
    }
    if (!reachable) {
        puts("skipped: needs two GPUs with peer access");
        exit(STATUS_SKIPPED);
    }
    struct kernels kernels = start_cuda();
    void *memory[2];
    for (int device = 0; device < 2; device++) {
        CHECK(cudaSetDevice(device));
        CHECK(cudaDeviceEnablePeerAccess(1 - device, 0));
        CHECK(cudaMalloc(&memory[device], MIB));
        launch(kernels.empty, 0, NULL);
        CHECK(cudaDeviceSynchronize());
    }
    CHECK(cudaSetDevice(0));
    CHECK(cudaMemcpyPeer(memory[1], 1, memory[0], 0, MIB));
    CHECK(cudaDeviceSynchronize());
}

const struct scenario work_scenarios[] = {
    {"basic", "", basic,
     "10 kernels on two streams. First stream: 3 demo::scale<float> (grid 128, block 256), 2 "
     "demo::scale<int> (grid 8,4,2, block 32,2), 1 demo::tile<1024> (grid 4, block 64, cluster 2, "
     "shared 4096 static + 1024 dynamic; needs compute capability 9), 1 spin of 2 ms. Second, "
     "after "
     "an event: 3 empty. 5 copies: 1 MiB each of HtoD pageable, HtoD pinned, DtoD and DtoH pinned, "
     "and 4096 bytes DtoH pageable. 2 sets: 1 MiB and 4096 bytes. 3 allocations of 1 MiB (2 "
     "device, 1 "
     "pinned), all freed. One each of cudaDeviceSynchronize, cudaEventRecord, cudaStreamWaitEvent, "
     "cudaEventSynchronize and cudaStreamSynchronize. 10 cudaGetDevice and 10 cudaGetLastError."},
    {"launches", "[N=1000]", launches,
     "N empty kernels on the null stream, then cudaDeviceSynchronize."},
    {"graph", "[NODES=10] [REPLAYS=5]", graph,
     "NODES x REPLAYS empty kernels from REPLAYS cudaGraphLaunch calls. The NODES captured "
     "cudaLaunchKernel calls run nothing."},
    {"mixed", "", mixed,
     "6 empty kernels, one each from cudaLaunchKernel, cudaLaunchKernel_ptsz, cudaLaunchKernelExC, "
     "cuLaunchKernel, cuLaunchKernel_ptsz and cuLaunchKernelEx. One more cudaLaunchKernel and one "
     "more cuLaunchKernel fail with error 1."},
    {"steady", "[SECONDS=0] [BATCH=10]", steady,
     "Prints 'ready'. Launches BATCH empty kernels, waits and sleeps 1 ms, for SECONDS or, with 0, "
     "until stdin closes. Prints 'launched N'."},
    {"reset", "[N=3]", reset,
     "10 empty kernels on a new stream in each of N + 1 contexts, with cudaDeviceReset between."},
    {"reload", "", reload,
     "3 module_one kernels; their module is unloaded; 5 module_two kernels from another."},
    {"managed", "[ROUNDS=4]", managed,
     "ROUNDS touch kernels on 64 KiB of managed memory, which the host reads after each: it moves "
     "ROUNDS times each way."},
    {"peer", "", peer,
     "1 empty kernel on each of devices 0 and 1, and a peer copy of 1 MiB from 0 to 1. Status 77 "
     "without two GPUs that reach each other."},
    {0},
};
