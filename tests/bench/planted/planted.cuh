// What the CUDA C++ programs share: a kernel, a timed loop, and main.
//
//     PROGRAM faulty|fixed|both [TURNS RESULTS]
//
// With the two named pipes of ../turns.py it runs once for each turn, and otherwise once.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
#include <vector>

// Each program defines this. It returns what time_steps gave it.
double run(bool is_fixed);

__global__ void relax(float *values, int count, int sweeps, float rate) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        float value = values[i];
        for (int sweep = 0; sweep < sweeps; sweep++) {
            value = value * rate + 0.25F;
        }
        values[i] = value;
    }
}

inline float *device_floats(size_t count) {
    float *values = nullptr;
    cudaMalloc(&values, count * sizeof(float));
    cudaMemset(values, 0, count * sizeof(float));
    return values;
}

inline float *pinned_floats(size_t count) {
    float *values = nullptr;
    cudaMallocHost(&values, count * sizeof(float));
    memset(values, 0, count * sizeof(float));
    return values;
}

// Work for the CPU, in proportion to `terms`.
inline float rate_for_step(int step, int terms) {
    double sum = 0;
    for (int term = 1; term <= terms; term++) {
        sum += std::sin(step + term * 0.001) / terms;
    }
    return static_cast<float>(sum / 2);
}

// Milliseconds for that many steps, after one that warms up.
template <typename Step> double time_steps(int steps, Step step) {
    step(0);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int number = 1; number <= steps; number++) {
        step(number);
    }
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    if (cudaError_t error = cudaGetLastError()) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
    return elapsed.count();
}

static void take_turn(const char *variant, FILE *results) {
    if (strcmp(variant, "fixed") != 0) {
        fprintf(results, "faulty_ms %f ", run(false));
    }
    if (strcmp(variant, "faulty") != 0) {
        fprintf(results, "fixed_ms %f", run(true));
    }
    fprintf(results, "\n");
    fflush(results);
}

int main(int count, char **words) {
    cudaFree(nullptr);
    if (count < 4) {
        take_turn(count > 1 ? words[1] : "both", stdout);
        return 0;
    }
    FILE *turns = fopen(words[2], "r");
    FILE *results = fopen(words[3], "w");
    fprintf(results, "%d\n", getpid());
    fflush(results);
    while (fgetc(turns) != EOF) {
        take_turn(words[1], results);
    }
    return 0;
}
