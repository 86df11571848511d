// Uploads from and downloads to a std::vector in every step.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 22;
    const size_t bytes = count * sizeof(float);
    std::vector<float> pageable(count);
    float *pinned = pinned_floats(count);
    float *host = is_fixed ? pinned : pageable.data();
    float *field = device_floats(count);
    double ms = time_steps(40, [&](int) {
        cudaMemcpy(field, host, bytes, cudaMemcpyHostToDevice); // planted: pageable_copy
        relax<<<count / 256, 256>>>(field, count, 8000, 0.5F);
        cudaMemcpy(host, field, bytes, cudaMemcpyDeviceToHost); // planted: pageable_copy
    });
    cudaFreeHost(pinned);
    cudaFree(field);
    return ms;
}
