// Launches from known lines, each marked by a comment that the test looks for.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <cstdio>
#include <vector>

constexpr int COUNT = 1 << 20;
constexpr int BLOCK = 256;

__global__ void fill(float *numbers) {
    numbers[blockIdx.x * BLOCK + threadIdx.x] = 1;
}

static __global__ void halve(float *numbers) {
    numbers[blockIdx.x * BLOCK + threadIdx.x] /= 2;
}

namespace demo {
template <typename T> __global__ void scale(T *numbers, T factor) {
    numbers[blockIdx.x * BLOCK + threadIdx.x] *= factor;
}

// It does not end by jumping to the wait, which would leave no frame.
__attribute__((noinline)) bool step(float *numbers) {
    scale<<<COUNT / BLOCK, BLOCK>>>(numbers, 2.0f); // scale
    halve<<<COUNT / BLOCK, BLOCK>>>(numbers);       // halve
    return cudaDeviceSynchronize() == cudaSuccess;  // wait
}
} // namespace demo

__global__ void captured(float *numbers) {
    numbers[threadIdx.x] += 1;
}

__global__ void added(float *numbers) {
    numbers[threadIdx.x] -= 1;
}

__attribute__((noinline)) void replay(float *numbers) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t node;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    captured<<<1, BLOCK, 0, stream>>>(numbers); // captured
    cudaStreamEndCapture(stream, &graph);
    void *arguments[] = {&numbers};
    cudaKernelNodeParams launch = {(void *)added, 1, BLOCK, 0, arguments, nullptr};
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch); // added
    cudaGraphInstantiate(&executable, graph, 0);
    for (int i = 0; i < 10; i++) {
        cudaGraphLaunch(executable, stream);
    }
    cudaStreamSynchronize(stream);
}

int main() {
    float *numbers;
    std::vector<float> host(COUNT);
    cudaMalloc(&numbers, COUNT * sizeof(float)); // allocate
    fill<<<COUNT / BLOCK, BLOCK>>>(numbers);     // fill
    for (int i = 0; i < 20; i++) {
        if (!demo::step(numbers)) {
            return 1;
        }
    }
    replay(numbers);
    cudaMemcpy(host.data(), numbers, COUNT * sizeof(float), cudaMemcpyDeviceToHost); // copy
    float sum = thrust::reduce(thrust::device, numbers, numbers + COUNT);            // reduce
    printf("%g\n", sum);
    return cudaGetLastError();
}
