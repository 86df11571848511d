// The CUDA program that the subject runs. It uses the driver API and PTX, so it needs no compiler
// and no toolkit.
#include <nvtx3/nvToolsExt.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver.h"
#include "gpuperf/clock.h"
#include "subject.h"

#define MEMORY_BYTES 65536
#define LAUNCHES_PER_ROUND 2000
#define WAITS_PER_ROUND 200
#define CALLBACKS_PER_ROUND 20
// CUPTI collects migrations on a thread of its own, some 50 ms after they happen.
#define MIGRATION_DELAY_US 150000

static const char ptx[] = ".version 7.0\n"
                          ".target sm_52\n"
                          ".address_size 64\n"
                          ".visible .entry empty() { ret; }\n"
                          ".visible .entry increment(.param .u64 address) {\n"
                          "  .reg .u64 %address;\n"
                          "  .reg .u32 %word;\n"
                          "  ld.param.u64 %address, [address];\n"
                          "  ld.global.u32 %word, [%address];\n"
                          "  add.u32 %word, %word, 1;\n"
                          "  st.global.u32 [%address], %word;\n"
                          "  ret;\n"
                          "}\n";

struct program {
    struct gp_driver *driver;
    CUstream stream;
    CUfunction empty;
    CUfunction increment;
    _Atomic int64_t entered_ns; // When the host function last ran.
};

static bool start_cuda(struct program *program) {
    struct gp_driver *driver = program->driver;
    CUdevice device = 0;
    CUcontext context = NULL;
    CUmodule module = NULL;
    return GP_CUDA(driver, cuInit, 0) && GP_CUDA(driver, cuDeviceGet, &device, 0) &&
           GP_CUDA(driver, cuDevicePrimaryCtxRetain, &context, device) &&
           GP_CUDA(driver, cuCtxSetCurrent, context) &&
           GP_CUDA(driver, cuModuleLoadData, &module, ptx) &&
           GP_CUDA(driver, cuModuleGetFunction, &program->empty, module, "empty") &&
           GP_CUDA(driver, cuModuleGetFunction, &program->increment, module, "increment") &&
           GP_CUDA(driver, cuStreamCreate, &program->stream, CU_STREAM_DEFAULT);
}

static bool launch(struct program *program, CUfunction kernel, CUdeviceptr argument) {
    void *arguments[] = {&argument};
    return GP_CUDA(program->driver, cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, program->stream,
                   arguments, NULL);
}

static bool synchronize(struct program *program) {
    return GP_CUDA(program->driver, cuStreamSynchronize, program->stream);
}

static void CUDA_CB note_entry(void *program) {
    ((struct program *)program)->entered_ns = gp_now_ns();
}

static bool call_back(struct program *program) {
    return GP_CUDA(program->driver, cuLaunchHostFunc, program->stream, note_entry, program) &&
           synchronize(program);
}

static bool use_memory(struct program *program) {
    struct gp_driver *driver = program->driver;
    CUdeviceptr memory = 0;
    uint32_t word = 0;
    return GP_CUDA(driver, cuMemAlloc, &memory, MEMORY_BYTES) &&
           GP_CUDA(driver, cuMemsetD8, memory, 0, MEMORY_BYTES) &&
           launch(program, program->increment, memory) && synchronize(program) &&
           GP_CUDA(driver, cuMemcpyDtoH, &word, memory, sizeof word) &&
           GP_CUDA(driver, cuMemFree, memory);
}

static bool run_graph(struct program *program) {
    struct gp_driver *driver = program->driver;
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    return GP_CUDA(driver, cuStreamBeginCapture, program->stream, CU_STREAM_CAPTURE_MODE_GLOBAL) &&
           launch(program, program->empty, 0) && launch(program, program->empty, 0) &&
           GP_CUDA(driver, cuStreamEndCapture, program->stream, &graph) &&
           GP_CUDA(driver, cuGraphInstantiateWithFlags, &executable, graph, 0) &&
           GP_CUDA(driver, cuGraphLaunch, executable, program->stream) && synchronize(program) &&
           GP_CUDA(driver, cuGraphExecDestroy, executable) &&
           GP_CUDA(driver, cuGraphDestroy, graph);
}

static bool run_sample(struct program *program) {
    nvtxRangePushA("sample");
    bool is_done = use_memory(program) && run_graph(program) && call_back(program);
    nvtxRangePop();
    return is_done;
}

static bool migrate(struct program *program) {
    CUdeviceptr memory = 0;
    if (!GP_CUDA(program->driver, cuMemAllocManaged, &memory, MEMORY_BYTES, CU_MEM_ATTACH_GLOBAL)) {
        return false;
    }
    volatile uint32_t *word = (volatile uint32_t *)memory;
    *word = 0;
    if (!launch(program, program->increment, memory) || !synchronize(program)) {
        return false;
    }
    ++*word;
    usleep(MIGRATION_DELAY_US);
    return GP_CUDA(program->driver, cuMemFree, memory);
}

static bool measure_latencies(struct program *program, int64_t *latency_ns) {
    bool is_done = true;
    int64_t start_ns = gp_now_ns();
    for (int i = 0; is_done && i < LAUNCHES_PER_ROUND; i++) {
        is_done = launch(program, program->empty, 0);
    }
    is_done = is_done && synchronize(program);
    latency_ns[GP_LATENCY_LAUNCH] = (gp_now_ns() - start_ns) / LAUNCHES_PER_ROUND;

    start_ns = gp_now_ns();
    for (int i = 0; is_done && i < WAITS_PER_ROUND; i++) {
        is_done = launch(program, program->empty, 0) && synchronize(program);
    }
    latency_ns[GP_LATENCY_SYNC] = (gp_now_ns() - start_ns) / WAITS_PER_ROUND;

    int64_t delay_ns = 0;
    for (int i = 0; is_done && i < CALLBACKS_PER_ROUND; i++) {
        start_ns = gp_now_ns();
        is_done = call_back(program);
        delay_ns += program->entered_ns - start_ns;
    }
    latency_ns[GP_LATENCY_CALLBACK] = delay_ns / CALLBACKS_PER_ROUND;
    return is_done;
}

static bool fulfil(struct program *program, enum gp_request request, struct gp_reply *reply) {
    switch (request) {
    case GP_REQUEST_SAMPLE:
        return run_sample(program);
    case GP_REQUEST_MIGRATION:
        return migrate(program);
    case GP_REQUEST_LATENCIES:
        return measure_latencies(program, reply->latency_ns);
    }
    return gp_fail(&reply->error, "unknown request");
}

bool gp_doctor_serve(void) {
    if (!getenv(GP_SUBJECT_VARIABLE)) {
        return false;
    }
    struct gp_reply reply = {0};
    struct gp_driver driver;
    struct program program = {.driver = &driver};
    bool has_started = gp_driver_load(&driver, &reply.error) && start_cuda(&program);
    enum gp_request request;
    while (recv(STDIN_FILENO, &request, sizeof request, 0) == sizeof request) {
        reply.is_done = has_started && fulfil(&program, request, &reply);
        send(STDIN_FILENO, &reply, sizeof reply, MSG_NOSIGNAL);
    }
    return true;
}
