// Uploads a table row by row.
#include "planted.cuh"

double run(bool is_fixed) {
    const int rows = 200;
    const int width = 256;
    const int count = 1 << 22;
    const size_t row_bytes = width * sizeof(float);
    float *table = pinned_floats(rows * width);
    float *field = device_floats(count);
    double ms = time_steps(60, [&](int) {
        if (is_fixed) {
            cudaMemcpy(field, table, rows * row_bytes, cudaMemcpyDefault);
        }
        for (int at = 0; !is_fixed && at < rows * width; at += width) {
            cudaMemcpy(field + at, table + at, row_bytes, cudaMemcpyDefault); // planted: tiny_copies
        }
        relax<<<count / 256, 256>>>(field, count, 4000, 0.5F);
    });
    cudaFreeHost(table);
    cudaFree(field);
    return ms;
}
