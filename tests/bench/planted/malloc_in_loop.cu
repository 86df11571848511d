// Allocates and frees its scratch space in every step.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 23;
    float *kept = device_floats(count);
    double ms = time_steps(150, [&](int) {
        float *scratch = kept;
        if (!is_fixed) {
            cudaMalloc(&scratch, count * sizeof(float)); // planted: allocation
        }
        cudaMemsetAsync(scratch, 0, count * sizeof(float));
        relax<<<count / 256, 256>>>(scratch, count, 1000, 0.5F);
        if (!is_fixed) {
            cudaFree(scratch);
        }
    });
    cudaFree(kept);
    return ms;
}
