// A kernel bound by memory, with three regular accesses a thread. Prints the seconds that each of
// its launches takes, with the wait for it.    triad ELEMENTS LAUNCHES
#include <chrono>
#include <cstdio>
#include <cstdlib>

extern "C" __global__ void triad(float *a, const float *b, const float *c) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = b[i] + 3 * c[i];
}

int main(int, char **arguments) {
    size_t elements = strtoull(arguments[1], nullptr, 0);
    float *arrays[3];
    for (float *&array : arrays) {
        cudaMalloc(&array, elements * sizeof(float));
    }
    for (int i = 0; i < atoi(arguments[2]); i++) {
        auto start = std::chrono::steady_clock::now();
        triad<<<elements / 256, 256>>>(arrays[0], arrays[1], arrays[2]);
        if (cudaGetLastError() || cudaDeviceSynchronize()) {
            return 1;
        }
        printf("%.9f\n",
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        fflush(stdout);
    }
}
