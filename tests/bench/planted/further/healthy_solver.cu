// Healthy: uploads once, reads a residual every fiftieth sweep, and downloads once.
#include "planted.cuh"

double run(bool) {
    const int count = 1 << 23;
    std::vector<float> host(count, 1);
    float *field = device_floats(count);
    cudaMemcpy(field, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    double ms = time_steps(1000, [&](int step) {
        relax<<<count / 256, 256>>>(field, count, 300, 0.5F);
        if (step % 50 == 0) {
            cudaMemcpy(host.data(), field, sizeof(float), cudaMemcpyDeviceToHost);
        }
    });
    cudaMemcpy(host.data(), field, count * sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(field);
    return ms;
}
