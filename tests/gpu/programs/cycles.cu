// Keeps CUDA busy from several threads while a tracer attaches and detaches, and checks that every
// call succeeds and every kernel runs exactly once.
//
// Usage: cycles STOP_FILE WORKER...    Each worker is a thread, and runs until the file exists.
#include <cuda_profiler_api.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call) check(call, #call)

static void check(cudaError_t result, const char *call) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorName(result));
        _exit(1);
    }
}

using count = unsigned long long;
constexpr int BATCH = 20;

__global__ void launched(count *total) {
    atomicAdd(total, 1);
}

__global__ void replayed(count *total) {
    atomicAdd(total, 1);
}

__global__ void captured(count *total) {
    atomicAdd(total, 1);
}

__global__ void lasting(count *total, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
    atomicAdd(total, 1);
}

struct worker {
    cudaStream_t stream;
    cudaGraphExec_t graph = nullptr;
    count *total;
};

static cudaGraphExec_t capture_batch(worker &self, void (*kernel)(count *)) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(self.stream, cudaStreamCaptureModeThreadLocal));
    for (int i = 0; i < BATCH; i++) {
        kernel<<<1, 1, 0, self.stream>>>(self.total);
        usleep(50); // So that the tracer often comes or goes in mid-capture.
    }
    CHECK(cudaStreamEndCapture(self.stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

// Each does one round, and returns how many kernels that was.

static int launch(worker &self) {
    for (int i = 0; i < BATCH; i++) {
        launched<<<1, 1, 0, self.stream>>>(self.total);
    }
    return BATCH;
}

static int replay(worker &self) {
    self.graph = self.graph ? self.graph : capture_batch(self, replayed);
    CHECK(cudaGraphLaunch(self.graph, self.stream));
    return BATCH;
}

static int capture(worker &self) {
    cudaGraphExec_t graph = capture_batch(self, captured);
    CHECK(cudaGraphLaunch(graph, self.stream));
    CHECK(cudaGraphExecDestroy(graph));
    return BATCH;
}

static int churn(worker &self) {
    static char bytes[4096];
    void *memory;
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaMallocAsync(&memory, sizeof bytes, stream));
    CHECK(cudaMemcpyAsync(memory, bytes, sizeof bytes, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemsetAsync(memory, 0, sizeof bytes, stream));
    CHECK(cudaLaunchHostFunc(stream, [](void *) {}, nullptr));
    CHECK(cudaFreeAsync(memory, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaStreamDestroy(stream));
    return launch(self);
}

static int last_long(worker &self) {
    lasting<<<1, 1, 0, self.stream>>>(self.total, 1000 * 1000 * 1000);
    return 1;
}

static int idle(worker &) {
    usleep(10000);
    return 0;
}

// Only the middle batch is between the two calls.
static int profile(worker &self) {
    launch(self);
    CHECK(cudaProfilerStart());
    launch(self);
    CHECK(cudaProfilerStop());
    usleep(20000);
    return 2 * BATCH + launch(self);
}

static std::atomic<bool> should_stop;

static void work(std::string name, int (*round)(worker &)) {
    using clock = std::chrono::steady_clock;
    worker self;
    count expected = 0;
    count total = 0;
    std::chrono::duration<double, std::milli> longest{};
    CHECK(cudaStreamCreateWithFlags(&self.stream, cudaStreamNonBlocking));
    CHECK(cudaMallocAsync(&self.total, sizeof total, self.stream));
    CHECK(cudaMemsetAsync(self.total, 0, sizeof total, self.stream));
    while (!should_stop) {
        auto start = clock::now();
        expected += round(self);
        CHECK(cudaGetLastError());
        CHECK(cudaStreamSynchronize(self.stream));
        longest = std::max<decltype(longest)>(longest, clock::now() - start);
    }
    CHECK(cudaMemcpyAsync(&total, self.total, sizeof total, cudaMemcpyDeviceToHost, self.stream));
    CHECK(cudaStreamSynchronize(self.stream));
    printf("%s: %llu of %llu kernels ran; longest round %.1f ms\n", name.c_str(), total, expected,
           longest.count());
    if (total != expected) {
        exit(1);
    }
}

int main(int argc, char **argv) {
    const std::map<std::string, int (*)(worker &)> rounds = {
        {"launch", launch},  {"replay", replay}, {"capture", capture}, {"churn", churn},
        {"long", last_long}, {"idle", idle},     {"profile", profile}};
    CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    CHECK(cudaFree(nullptr));
    std::vector<std::thread> threads;
    for (int i = 2; i < argc; i++) {
        threads.emplace_back(work, argv[i], rounds.at(argv[i]));
    }
    puts("ready");
    fflush(stdout);
    while (access(argv[1], F_OK) != 0) {
        usleep(10000);
    }
    should_stop = true;
    for (auto &thread : threads) {
        thread.join();
    }
}
