// A small CUDA program to try gpuperf on: heat spreading over a plate, with a snapshot now and
// then. It loads the driver at run time and carries its kernels as PTX, so it needs no toolkit.
//
// With no GPU it exits with status 77. `example --check` only looks for one.
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STATUS_NO_GPU 77
#define SIDE 2048
#define PLATE_BYTES (sizeof(float) * SIDE * SIDE)
#define HEATED_SIDE 32
#define BLOCK 256
#define FRAMES 10
#define STEPS_PER_FRAME 100

__asm__(".pushsection .rodata\n"
        "heat_ptx: .incbin \"" HEAT_PTX_PATH "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char heat_ptx[] __attribute__((visibility("hidden")));

// clang-format off
#define DRIVER_CALLS(CALL) \
    CALL(cuCtxSetCurrent) CALL(cuDeviceGet) CALL(cuDevicePrimaryCtxRetain) CALL(cuGetErrorString) \
    CALL(cuInit) CALL(cuLaunchKernel) CALL(cuMemAlloc) CALL(cuMemFree) CALL(cuMemcpyDtoH) \
    CALL(cuMemcpyHtoD) CALL(cuMemsetD8) CALL(cuModuleGetFunction) CALL(cuModuleLoadData)
// clang-format on

// cuda.h turns some of those names into versioned ones, such as cuMemAlloc_v2.
#define QUOTE(name) #name
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) simulation->name = find_call(driver, QUOTE(name));

struct simulation {
    DRIVER_CALLS(DECLARE)
    CUfunction add_heat;
    CUfunction diffuse;
    CUfunction total_heat;
    CUdeviceptr plates[2]; // Each step reads one and writes the other.
    CUdeviceptr total;
    float *snapshot;
};

static _Noreturn void give_up(int status, const char *what, const char *why) {
    fprintf(stderr, "example: %s: %s\n", what, why);
    exit(status);
}

static void check(const struct simulation *simulation, CUresult result, int status,
                  const char *what) {
    if (result != CUDA_SUCCESS) {
        const char *why = NULL;
        simulation->cuGetErrorString(result, &why);
        give_up(status, what, why ? why : "an unknown CUDA error");
    }
}

#define CUDA(call) check(simulation, simulation->call, EXIT_FAILURE, #call)

static void *find_call(void *driver, const char *name) {
    void *call = dlsym(driver, name);
    if (!call) {
        give_up(STATUS_NO_GPU, "the NVIDIA driver lacks a call", name);
    }
    return call;
}

static CUdevice find_gpu(struct simulation *simulation) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        give_up(STATUS_NO_GPU, "no GPU", "the NVIDIA driver (libcuda.so.1) is not installed");
    }
    DRIVER_CALLS(LOAD)
    CUdevice device;
    check(simulation, simulation->cuInit(0), STATUS_NO_GPU, "no GPU");
    check(simulation, simulation->cuDeviceGet(&device, 0), STATUS_NO_GPU, "no GPU");
    return device;
}

static void set_up(struct simulation *simulation, CUdevice device) {
    nvtxRangePushA("set up");
    CUcontext context;
    CUmodule module;
    CUDA(cuDevicePrimaryCtxRetain(&context, device));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuModuleLoadData(&module, heat_ptx));
    CUDA(cuModuleGetFunction(&simulation->add_heat, module, "_Z8add_heatPfjf"));
    CUDA(cuModuleGetFunction(&simulation->diffuse, module, "_Z7diffusePKfPfj"));
    CUDA(cuModuleGetFunction(&simulation->total_heat, module, "_Z10total_heatPKfPfj"));
    CUDA(cuMemAlloc(&simulation->plates[0], PLATE_BYTES));
    CUDA(cuMemAlloc(&simulation->plates[1], PLATE_BYTES));
    CUDA(cuMemAlloc(&simulation->total, sizeof(float)));
    simulation->snapshot = calloc(1, PLATE_BYTES);
    if (!simulation->snapshot) {
        give_up(EXIT_FAILURE, "cannot hold a snapshot", "out of memory");
    }
    CUDA(cuMemcpyHtoD(simulation->plates[0], simulation->snapshot, PLATE_BYTES));
    nvtxRangePop();
}

static void launch(const struct simulation *simulation, CUfunction kernel, unsigned blocks,
                   unsigned threads, void **arguments) {
    CUDA(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL));
}

static void advance(const struct simulation *simulation) {
    nvtxRangePushA("advance");
    unsigned side = SIDE;
    float amount = 1;
    for (int step = 0; step < STEPS_PER_FRAME; step++) {
        CUdeviceptr from = simulation->plates[step % 2];
        CUdeviceptr to = simulation->plates[1 - step % 2];
        launch(simulation, simulation->add_heat, HEATED_SIDE, HEATED_SIDE,
               (void *[]){&from, &side, &amount});
        launch(simulation, simulation->diffuse, SIDE * SIDE / BLOCK, BLOCK,
               (void *[]){&from, &to, &side});
    }
    nvtxRangePop();
}

static float measure(struct simulation *simulation) {
    nvtxRangePushA("measure");
    unsigned side = SIDE;
    float total = 0;
    CUDA(cuMemsetD8(simulation->total, 0, sizeof total));
    launch(simulation, simulation->total_heat, SIDE / BLOCK, BLOCK,
           (void *[]){&simulation->plates[0], &simulation->total, &side});
    CUDA(cuMemcpyDtoH(&total, simulation->total, sizeof total));
    nvtxRangePop();
    return total;
}

// The copy is to pageable memory and the GPU idles during the search: both show in the report.
static float take_snapshot(const struct simulation *simulation) {
    nvtxRangePushA("snapshot");
    CUDA(cuMemcpyDtoH(simulation->snapshot, simulation->plates[0], PLATE_BYTES));
    float hottest = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        hottest = simulation->snapshot[cell] > hottest ? simulation->snapshot[cell] : hottest;
    }
    nvtxRangePop();
    return hottest;
}

int main(int argc, char **argv) {
    struct simulation *simulation = &(struct simulation){0};
    CUdevice device = find_gpu(simulation);
    if (argc > 1 && strcmp(argv[1], "--check") == 0) {
        return EXIT_SUCCESS;
    }
    set_up(simulation, device);
    float total = 0;
    float hottest = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        advance(simulation);
        total = measure(simulation);
        hottest = take_snapshot(simulation);
    }
    printf(
        "After %d steps the plate holds %.0f of the %d units added; the hottest cell has %.1f.\n",
        FRAMES * STEPS_PER_FRAME, total, FRAMES * STEPS_PER_FRAME * HEATED_SIDE * HEATED_SIDE,
        hottest);
    CUDA(cuMemFree(simulation->plates[0]));
    CUDA(cuMemFree(simulation->plates[1]));
    CUDA(cuMemFree(simulation->total));
    free(simulation->snapshot);
    return EXIT_SUCCESS;
}
