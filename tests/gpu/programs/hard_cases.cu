// 1,000 empty kernels, after filling the GPU's memory or before a failed device assertion.
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void nothing() {
}

__global__ void insist(int truth) {
    assert(truth);
}

static void fill_memory() {
    for (size_t bytes = size_t{1} << 36; bytes >= 4096; bytes /= 2) {
        for (void *block; cudaMalloc(&block, bytes) == cudaSuccess;) {
        }
    }
    cudaGetLastError();
}

int main(int count, char **words) {
    bool fills = count > 1 && strcmp(words[1], "full") == 0;
    // The kernel is loaded first, while there is room for it.
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, nothing);
    if (fills) {
        fill_memory();
    }
    for (int i = 0; i < 1000; i++) {
        nothing<<<1, 1>>>();
    }
    if (!fills) {
        insist<<<1, 1>>>(0);
    }
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
