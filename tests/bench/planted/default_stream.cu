// Four independent solvers on four streams, of which one launch forgets to name its stream.
#include "planted.cuh"

__global__ void count_step(float *counter) {
    *counter += 1;
}

double run(bool is_fixed) {
    const int solvers = 4;
    const int count = 32 * 1024;
    float *fields = device_floats(solvers * count);
    float *counters = device_floats(solvers);
    cudaStream_t streams[solvers];
    for (cudaStream_t &stream : streams) {
        cudaStreamCreate(&stream);
    }
    double ms = time_steps(100, [&](int) {
        for (int i = 0; i < solvers; i++) {
            relax<<<32, 1024, 0, streams[i]>>>(fields + i * count, count, 60000, 0.5F);
            if (is_fixed) {
                count_step<<<1, 1, 0, streams[i]>>>(counters + i);
            } else {
                count_step<<<1, 1>>>(counters + i); // planted: default_stream
            }
        }
    });
    for (cudaStream_t stream : streams) {
        cudaStreamDestroy(stream);
    }
    cudaFree(fields);
    cudaFree(counters);
    return ms;
}
