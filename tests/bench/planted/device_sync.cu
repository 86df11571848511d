// Waits for each step, so the CPU cannot prepare the next one meanwhile.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 22;
    float *field = device_floats(count);
    double ms = time_steps(300, [&](int step) {
        float rate = rate_for_step(step, 12000);
        relax<<<count / 256, 256>>>(field, count, 2000, rate);
        if (!is_fixed) {
            cudaDeviceSynchronize(); // planted: sync
        }
    });
    cudaFree(field);
    return ms;
}
