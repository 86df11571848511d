// Uploads each step's few parameters with a copy that waits for the step before.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 22;
    const int steps = 200;
    float *rates = pinned_floats(steps + 1);
    float *field = device_floats(count);
    double ms = time_steps(steps, [&](int step) {
        rates[step] = rate_for_step(step, 15000);
        relax<<<count / 256, 256>>>(field, count, 3000, 0.5F);
        if (is_fixed) {
            cudaMemcpyAsync(field, rates + step, 4, cudaMemcpyHostToDevice);
        } else {
            cudaMemcpy(field, rates + step, 4, cudaMemcpyHostToDevice); // planted: blocking_copy
        }
    });
    cudaFreeHost(rates);
    cudaFree(field);
    return ms;
}
