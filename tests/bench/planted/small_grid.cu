// One of two kernels strides over its data with a grid that suited a far smaller GPU.
#include "planted.cuh"

__global__ void damp(float *values, int count) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        values[i] = expf(-values[i] * values[i]);
    }
}

double run(bool is_fixed) {
    const int count = 1 << 22;
    float *field = device_floats(count);
    double ms = time_steps(150, [&](int) {
        relax<<<count / 256, 256>>>(field, count, 2000, 0.5F);
        damp<<<is_fixed ? count / 256 : 16, 256>>>(field, count); // planted: small_grid
    });
    cudaFree(field);
    return ms;
}
