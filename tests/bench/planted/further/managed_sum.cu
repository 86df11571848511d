// Samples a managed array on the CPU after each kernel. The twin leaves it on the GPU.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 23;
    float *field = nullptr;
    cudaMallocManaged(&field, count * sizeof(float));
    volatile float sum = 0;
    double ms = time_steps(10, [&](int) {
        relax<<<count / 256, 256>>>(field, count, 6000, 0.5F); // planted: unified_memory
        cudaDeviceSynchronize();
        for (int i = 0; !is_fixed && i < count; i += 256) {
            sum = sum + field[i];
        }
    });
    cudaFree(field);
    return ms;
}
