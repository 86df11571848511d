// Launch-bound work that takes turns as turns.py asks. Each turn gives the time of a launch, of a
// launch and a wait, and of a graph node.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

constexpr int LAUNCHES = 10000;
constexpr int WAITS = 1000;
constexpr int NODES = 500;
constexpr int REPLAYS = 20;

__global__ void nothing() {
}

template <class Work> static double ns_each(int count, cudaStream_t stream, Work work) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; i++) {
        work();
    }
    if (cudaStreamSynchronize(stream) != cudaSuccess || cudaPeekAtLastError() != cudaSuccess) {
        fprintf(stderr, "storm: %s\n", cudaGetErrorString(cudaGetLastError()));
        exit(1);
    }
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    return elapsed.count() / count;
}

int main(int count, char **words) {
    if (count != 3) {
        fputs("usage: storm TURNS_IN RESULTS_OUT\n", stderr);
        return 2;
    }
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    auto launch = [&] { nothing<<<1, 1, 0, stream>>>(); };
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < NODES; i++) {
        launch();
    }
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);

    FILE *turns = fopen(words[1], "r");
    FILE *results = fopen(words[2], "w");
    setlinebuf(results);
    fprintf(results, "%d\n", getpid());
    while (fgetc(turns) != EOF) {
        double launch_ns = ns_each(LAUNCHES, stream, launch);
        double wait_ns = ns_each(WAITS, stream, [&] {
            launch();
            cudaStreamSynchronize(stream);
        });
        double replay_ns = ns_each(REPLAYS, stream, [&] { cudaGraphLaunch(executable, stream); });
        fprintf(results, "launch_ns %.1f wait_ns %.1f node_ns %.1f\n", launch_ns, wait_ns,
                replay_ns / NODES);
    }
}
