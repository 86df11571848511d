// The CPU touches every page of a managed array between kernels, so the pages go to and fro.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 21;
    float *field = nullptr;
    cudaMallocManaged(&field, count * sizeof(float));
    double ms = time_steps(20, [&](int) {
        relax<<<count / 256, 256>>>(field, count, 15000, 0.5F); // planted: unified_memory
        cudaDeviceSynchronize();
        for (int i = 0; !is_fixed && i < count; i += 1024) {
            field[i] = 0;
        }
    });
    cudaFree(field);
    return ms;
}
