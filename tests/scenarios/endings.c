/* Scenarios that end badly. Most run 1000 empty kernels, wait for them, print "ready", and pause
 * for their first argument, in ms, before the end. */
#include "scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ABRUPT_STATUS = 3
};

static struct kernels work_then_pause(char **arguments) {
    long pause_ms = number(arguments, 0, 0);
    struct kernels kernels = start_cuda_eagerly();
    launch_many(kernels.empty, 1000, NULL);
    CHECK(cudaDeviceSynchronize());
    puts("ready");
    sleep_ms(pause_ms);
    return kernels;
}

static void end_by_kill(char **arguments) {
    work_then_pause(arguments);
    raise(SIGKILL);
}

static void end_by_segfault(char **arguments) {
    work_then_pause(arguments);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    raise(SIGSEGV);
}

static void end_abruptly(char **arguments) {
    work_then_pause(arguments);
    const char *how = arguments[0] && arguments[1] ? arguments[1] : "";
    if (strcmp(how, "_Exit") == 0) {
        _Exit(ABRUPT_STATUS);
    } else if (strcmp(how, "quick_exit") == 0) {
        quick_exit(ABRUPT_STATUS);
    }
    _exit(ABRUPT_STATUS);
}

static void end_by_exec(char **arguments) {
    work_then_pause(arguments);
    CHECK(execl("/proc/self/exe", "scenario", "launches", "10", NULL));
}

static void end_while_running(char **arguments) {
    long spin_ms = number(arguments, 1, 200);
    launch(work_then_pause(arguments).spin, spin_ms * NS_PER_MS, NULL);
}

static void end_by_fault(char **arguments) {
    struct kernels kernels = work_then_pause(arguments);
    launch(kernels.fault, BAD_ADDRESS, NULL);
    EXPECT(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT(try_launch(kernels.empty, 0, NULL), cudaErrorIllegalAddress);
}

/* CUDA may be shutting down, so any result is right. */
static void launch_late(CUkernel kernel) {
    nvtxRangePushA("late");
    try_launch(kernel, 0, NULL);
    nvtxRangePop();
}

static void launch_in_exit_handler(int status, void *kernels) {
    (void)status;
    for (int i = 0; i < 20; i++) {
        launch_late(((struct kernels *)kernels)->scale_int);
        sleep_ms(1);
    }
}

static void *launch_for_ever(void *kernel) {
    for (;;) {
        launch_late(kernel);
        usleep(100);
    }
    return NULL;
}

static void destructors(char **arguments) {
    static struct kernels kernels;
    /* Registered before CUDA starts, so it runs after a profiler's own handler. */
    CHECK(on_exit(launch_in_exit_handler, &kernels));
    kernels = work_then_pause(arguments);
    CHECK(pthread_detach(start_thread(launch_for_ever, kernels.scale_float)));
    sleep_ms(5);
}

#define PREAMBLE "1000 empty kernels finish. Prints 'ready', pauses, then "

const struct scenario ending_scenarios[] = {
    {"end-kill", "[PAUSE_MS=0]", end_by_kill, PREAMBLE "dies of SIGKILL."},
    {"end-segv", "[PAUSE_MS=0]", end_by_segfault, PREAMBLE "dies of SIGSEGV."},
    {"end-exit", "[PAUSE_MS=0] [_Exit|quick_exit]", end_abruptly,
     PREAMBLE "calls _exit(3), or that function."},
    {"end-exec", "[PAUSE_MS=0]", end_by_exec, PREAMBLE "execs 'scenario launches 10'."},
    {"end-running", "[PAUSE_MS=0] [SPIN_MS=200]", end_while_running,
     PREAMBLE "launches a spin of SPIN_MS and exits at once, with status 0."},
    {"end-fault", "[PAUSE_MS=0]", end_by_fault,
     PREAMBLE "launches the kernel fault. cudaDeviceSynchronize returns 700, as does one more "
              "cudaLaunchKernel; the status is 0."},
    {"destructors", "[PAUSE_MS=0]", destructors,
     PREAMBLE
     "exits while a thread keeps launching demo::scale<float>. The last exit handler tries "
     "20 demo::scale<int>. Each of these late launches is in a range named late."},
    {0},
};
