// Logs each step from a host function on the stream that computes.
#include "planted.cuh"

static void log_step(void *sum) {
    *static_cast<float *>(sum) += rate_for_step(0, 20000);
}

double run(bool is_fixed) {
    const int count = 1 << 22;
    float *field = device_floats(count);
    float sum = 0;
    cudaStream_t work;
    cudaStream_t side;
    cudaEvent_t done;
    cudaStreamCreate(&work);
    cudaStreamCreate(&side);
    cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
    double ms = time_steps(100, [&](int) {
        relax<<<count / 256, 256, 0, work>>>(field, count, 6000, 0.5F);
        if (is_fixed) {
            cudaEventRecord(done, work);
            cudaStreamWaitEvent(side, done);
        }
        cudaLaunchHostFunc(is_fixed ? side : work, log_step, &sum); // planted: host_callback
    });
    cudaFree(field);
    return ms;
}
