/* Scenarios for recording in windows. What each step or request launches tells which it was. */
#include "scenario.h"

#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cuda_profiler_api.h is in a package of its own. */
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

enum {
    CROWD = 4,
    SPIN_NS = 20000
};

static bool has_word(char **arguments, const char *word) {
    while (*arguments && strcmp(*arguments, word) != 0) {
        arguments++;
    }
    return *arguments;
}

static void begin_step(char **arguments, long number) {
    char name[32];
    snprintf(name, sizeof name, "step %ld", number);
    if (has_word(arguments, "marks")) {
        nvtxMarkA(name);
    } else if (has_word(arguments, "profiler")) {
        CHECK(cudaProfilerStart());
    } else {
        nvtxRangePushA(name);
    }
}

static void end_step(char **arguments) {
    if (has_word(arguments, "profiler")) {
        CHECK(cudaProfilerStop());
    } else if (!has_word(arguments, "marks")) {
        nvtxRangePop();
    }
}

static void steps(char **arguments) {
    long count = number(arguments, 0, 10);
    bool starts_late = has_word(arguments, "late");
    struct kernels kernels = starts_late ? (struct kernels){0} : start_cuda();
    nvtxRangePushA("epoch");
    for (long step = 0; step < count; step++) {
        begin_step(arguments, step);
        if (starts_late && step == 0) {
            kernels = start_cuda();
        }
        for (long i = 0; i <= step; i++) {
            launch(kernels.spin, SPIN_NS, NULL);
        }
        end_step(arguments);
        launch(kernels.scale_int, 0, NULL);
    }
    nvtxRangePop();
    CHECK(cudaDeviceSynchronize());
}

static atomic_bool is_over;

static void *launch_until_over(void *kernels) {
    cudaStream_t stream = new_stream();
    while (!is_over) {
        launch_many(((const struct kernels *)kernels)->scale_float, 20, stream);
        CHECK(cudaStreamSynchronize(stream));
    }
    return NULL;
}

static cudaGraphExec_t capture_three(const struct kernels *kernels, cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    launch_many(kernels->scale_int, 3, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

/* Flushing is refused by a CUPTI that has been finalized. */
static bool is_cupti_attached(void) {
    void *cupti = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(cuptiActivityFlushAll) *flush = cupti ? dlsym(cupti, "cuptiActivityFlushAll") : NULL;
    return flush && flush(0) == CUPTI_SUCCESS;
}

static void requests(char **arguments) {
    struct kernels kernels = start_cuda_eagerly();
    cudaStream_t stream = new_stream();
    cudaGraphExec_t graph = has_word(arguments, "graph") ? capture_three(&kernels, stream) : NULL;
    size_t crowd_size = has_word(arguments, "crowd") ? CROWD : 0;
    pthread_t crowd[CROWD];
    for (size_t i = 0; i < crowd_size; i++) {
        crowd[i] = start_thread(launch_until_over, &kernels);
    }
    puts("ready");
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done")) {
        if (strncmp(line, "spin ", 5) == 0) {
            launch(kernels.spin, strtoull(line + 5, NULL, 10) * NS_PER_MS, stream);
            continue;
        }
        if (strcmp(line, "cupti\n") == 0) {
            puts(is_cupti_attached() ? "attached" : "detached");
            continue;
        }
        nvtxRangePushA("request");
        launch_many(kernels.empty, strtol(line, NULL, 10), stream);
        if (graph) {
            CHECK(cudaGraphLaunch(graph, stream));
        }
        CHECK(cudaStreamSynchronize(stream));
        nvtxRangePop();
    }
    is_over = true;
    for (size_t i = 0; i < crowd_size; i++) {
        CHECK(pthread_join(crowd[i], NULL));
    }
}

const struct scenario window_scenarios[] = {
    {"steps", "[COUNT=10] [marks|profiler] [late]", steps,
     "In a range named epoch, step N is a range 'step N' with N + 1 spins, followed by one "
     "demo::scale<int>. Nothing waits until the end. With 'marks' a mark begins each step; with "
     "'profiler' cudaProfilerStart and Stop enclose it; with 'late' CUDA starts inside step 0."},
    {"requests", "[graph] [crowd]", requests,
     "Prints 'ready', and 'done' after each line of input. 'N' launches N empty kernels in a range "
     "named request, and waits; 'spin MS' launches a spin, and does not; 'cupti' prints if the "
     "fake one is attached. With 'graph' a request also "
     "replays 3 demo::scale<int>, captured at the start; with 'crowd' 4 threads keep launching "
     "demo::scale<float>."},
    {0},
};
