// Uploads each piece on the stream that computes. The twin uploads one while computing another.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 23;
    const size_t bytes = count * sizeof(float);
    float *input = pinned_floats(count);
    float *pieces = device_floats(2 * count);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams) {
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    }
    double ms = time_steps(100, [&](int step) {
        cudaStream_t stream = streams[is_fixed ? step % 2 : 0];
        float *piece = pieces + step % 2 * count;
        cudaMemcpyAsync(piece, input, bytes, cudaMemcpyDefault, stream); // planted: exposed_copy
        relax<<<count / 256, 256, 0, stream>>>(piece, count, 3500, 0.5F);
    });
    for (cudaStream_t stream : streams) {
        cudaStreamDestroy(stream);
    }
    cudaFreeHost(input);
    cudaFree(pieces);
    return ms;
}
