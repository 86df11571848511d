// Launches a hundred very short kernels a step. The twin replays them as a graph.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 15;
    float *field = device_floats(count);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    auto sweep = [&] {
        for (int i = 0; i < 100; i++) {
            relax<<<count / 256, 256, 0, stream>>>(field, count, 4, 0.5F); // planted: launch_bound
        }
    };
    cudaGraphExec_t replay = nullptr;
    if (is_fixed) {
        cudaGraph_t graph;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        sweep();
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&replay, graph);
    }
    double ms = time_steps(150, [&](int) {
        if (is_fixed) {
            cudaGraphLaunch(replay, stream);
        } else {
            sweep();
        }
    });
    cudaFree(field);
    return ms;
}
