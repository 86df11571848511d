// Pins a fresh staging buffer for every step's result.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 22;
    const size_t bytes = 4 << 20;
    float *field = device_floats(count);
    float *staging = is_fixed ? pinned_floats(count) : nullptr;
    double ms = time_steps(50, [&](int) {
        if (!is_fixed) {
            cudaMallocHost(&staging, bytes); // planted: allocation
        }
        relax<<<count / 256, 256>>>(field, count, 9000, 0.5F);
        cudaMemcpy(staging, field, bytes, cudaMemcpyDeviceToHost);
        if (!is_fixed) {
            cudaFreeHost(staging);
        }
    });
    cudaFree(field);
    return ms;
}
