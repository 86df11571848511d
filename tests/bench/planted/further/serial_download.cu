// Downloads each frame on the stream that computes. The twin takes two streams in turn.
#include "planted.cuh"

double run(bool is_fixed) {
    const int count = 1 << 22;
    const size_t bytes = count * sizeof(float);
    float *film = pinned_floats(2 * count);
    float *frames = device_floats(2 * count);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams) {
        cudaStreamCreate(&stream);
    }
    double ms = time_steps(100, [&](int step) {
        cudaStream_t stream = streams[is_fixed ? step % 2 : 0];
        float *to = film + step % 2 * count;
        float *frame = frames + step % 2 * count;
        relax<<<count / 256, 256, 0, stream>>>(frame, count, 5000, 0.5F);
        cudaMemcpyAsync(to, frame, bytes, cudaMemcpyDefault, stream); // planted: exposed_copy
    });
    cudaFreeHost(film);
    cudaFree(frames);
    return ms;
}
