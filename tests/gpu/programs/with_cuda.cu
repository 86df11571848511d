// 500 passes of demo::scale<float> in the range "passes", between a set and a copy out.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <nvtx3/nvToolsExt.h>
#include <string>
#include <unistd.h>

constexpr size_t FLOATS = 1 << 27;
constexpr int PASSES = 500;

namespace demo {
template <class Number> __global__ void scale(Number *numbers, size_t count, Number factor) {
    size_t stride = gridDim.x * blockDim.x;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        numbers[i] = numbers[i] * factor + 1;
    }
}
} // namespace demo

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "with_cuda: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

// The signals of turn.py.
static void signal_and_wait(const std::string &signal, const std::string &answer) {
    const char *folder = getenv("TURN_FOLDER");
    if (!folder) {
        return;
    }
    std::ofstream(folder + ("/" + signal)).close();
    for (int tries = 0; access((folder + ("/" + answer)).c_str(), F_OK) != 0; tries++) {
        if (tries == 30000) {
            exit(1);
        }
        usleep(10000);
    }
}

int main() {
    std::string pid = std::to_string(getpid());
    float *numbers = nullptr;
    float first = 0;
    check(cudaMalloc(&numbers, FLOATS * sizeof(float)));
    signal_and_wait(pid + ".ready", pid + ".go");
    check(cudaMemset(numbers, 0, FLOATS * sizeof(float)));
    nvtxRangePushA("passes");
    for (int i = 0; i < PASSES; i++) {
        demo::scale<<<4096, 256>>>(numbers, FLOATS, 1.0F);
    }
    nvtxRangePop();
    check(cudaMemcpy(&first, numbers, sizeof first, cudaMemcpyDeviceToHost));
    signal_and_wait(pid + ".done", "leave");
    check(cudaFree(numbers));
    return first == PASSES ? 0 : 1;
}
