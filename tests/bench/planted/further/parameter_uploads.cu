// Uploads a few parameters before each short kernel. The twin uploads a step's worth at once.
#include "planted.cuh"

double run(bool is_fixed) {
    const int items = 100;
    const int width = 64;
    const size_t bytes = width * sizeof(float);
    std::vector<float> host(items * width, 1);
    float *table = device_floats(items * width);
    double ms = time_steps(80, [&](int) {
        if (is_fixed) {
            cudaMemcpy(table, host.data(), items * bytes, cudaMemcpyDefault);
        }
        for (int at = 0; at < items * width; at += width) {
            if (!is_fixed) {
                cudaMemcpy(table + at, &host[at], bytes, cudaMemcpyDefault); // planted: tiny_copies
            }
            relax<<<1, width>>>(table + at, width, 1000, 0.5F);
        }
    });
    cudaFree(table);
    return ms;
}
