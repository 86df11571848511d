/* A second profiler inside the target, which uses CUPTI as torch.profiler's Kineto does. */
#include "scenario.h"

#include <cupti.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    BUFFER_BYTES = 1 << 20,
    BUFFER_COUNT = 64
};

/* CUPTI's buffer callbacks take no argument of the client's. */
static struct {
    void *library;
    _Alignas(8) uint8_t buffers[BUFFER_COUNT][BUFFER_BYTES];
    atomic_int lent_count, kernel_count;
} rival;

#define CUPTI(function) ((__typeof__(function) *)dlsym(rival.library, #function))

static void lend(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = rival.buffers[rival.lent_count++ % BUFFER_COUNT];
    *size = BUFFER_BYTES;
    *max_records = 0;
}

/* A buffer that the first profiler lent is neither read nor given back. */
static void take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)context;
    (void)stream;
    (void)size;
    if ((uintptr_t)buffer - (uintptr_t)rival.buffers >= sizeof rival.buffers) {
        return;
    }
    CUpti_Activity *record = NULL;
    while (CUPTI(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS) {
        rival.kernel_count += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    }
}

static uint64_t wall_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static void open_cupti(void) {
    static const struct {
        const char *name;
        int flags;
    } choices[] = {
        {"libcupti.so.13", RTLD_NOLOAD},
        {"libcupti.so.12", RTLD_NOLOAD},
        {"libcupti.so.13", 0},
        {"libcupti.so.12", 0},
    };
    for (size_t i = 0; i < sizeof choices / sizeof *choices && !rival.library; i++) {
        rival.library = dlopen(choices[i].name, RTLD_NOW | choices[i].flags);
    }
    REQUIRE(rival.library);
}

static void start_rival(void) {
    uint8_t per_thread = 0;
    size_t size = sizeof per_thread;
    open_cupti();
    /* CUPTI may refuse these two in the middle of another's session. */
    CUPTI(cuptiActivitySetAttribute)
    (CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &size, &per_thread);
    CUPTI(cuptiActivityRegisterTimestampCallback)(wall_clock_ns);
    CHECK(CUPTI(cuptiActivityRegisterCallbacks)(lend, take));
    CHECK(CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_RUNTIME));
}

static void stop_rival(void) {
    CHECK(CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_RUNTIME));
    CHECK(CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
}

static void run_phase(CUkernel kernel, long pause_ms) {
    launch_many(kernel, 100, NULL);
    CHECK(cudaDeviceSynchronize());
    sleep_ms(pause_ms);
}

static void takeover(char **arguments) {
    long pause_ms = number(arguments, 0, 300);
    struct kernels kernels = start_cuda();
    run_phase(kernels.empty, pause_ms);
    start_rival();
    run_phase(kernels.scale_float, pause_ms);
    stop_rival();
    run_phase(kernels.scale_int, 0);
    printf("rival saw %d kernels\n", rival.kernel_count);
}

const struct scenario takeover_scenarios[] = {
    {"takeover", "[PAUSE_MS=300]", takeover,
     "300 kernels: 100 empty and a pause; a second profiler, without subscribing, takes CUPTI's "
     "buffers and clock; 100 demo::scale<float> and a pause; it disables kernel and runtime "
     "records; "
     "100 demo::scale<int>. Prints 'rival saw N kernels'."},
    {0},
};
