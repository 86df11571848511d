/* A program whose memory is where its threads touch it. */
#include "scenario.h"

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    PINNED_BYTES = 8 * MIB,
    FILLED_BYTES = 32 * MIB,
    HELPER_BYTES = 16 * MIB,
    HELPER_MS = 300
};

/* With small pages, so that each is one fault. */
__attribute__((noinline)) static char *fill_pages(size_t bytes) {
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0, step = getpagesize(); at < bytes; at += step) {
        ((volatile char *)pages)[at] = 1;
    }
    return pages;
}

static long thread_ms(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / NS_PER_MS;
}

static void compute_ms(long ms) {
    for (long end_ms = thread_ms() + ms; thread_ms() < end_ms;) {
        for (volatile int i = 0; i < 10000; i++) {
        }
    }
}

static void *help(void *cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(*(long *)cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set));
    CHECK(pthread_setname_np(pthread_self(), "helper"));
    fill_pages(HELPER_BYTES);
    compute_ms(HELPER_MS);
    pause();
    return NULL;
}

static void locality(char **arguments) {
    long ms = number(arguments, 0, 0);
    long helper_cpu = number(arguments, 1, -1);
    struct kernels kernels = start_cuda();
    void *pinned;
    CHECK(cudaMallocHost(&pinned, PINNED_BYTES));
    fill_pages(FILLED_BYTES);
    if (helper_cpu >= 0) {
        start_thread(help, &helper_cpu);
    }
    puts("ready");
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    for (long end_ms = thread_ms() + ms; ms ? thread_ms() < end_ms : !poll(&input, 1, 0);) {
        launch(kernels.empty, 0, NULL);
        compute_ms(10);
    }
    CHECK(cudaDeviceSynchronize());
}

const struct scenario locality_scenarios[] = {
    {"locality", "[MS] [CPU]", locality,
     "Pins 8 MiB, touches 32 MiB in fill_pages, and prints 'ready'; then computes and launches "
     "empty kernels for MS of CPU time, or until its input ends. A thread named helper, bound to "
     "CPU, touches 16 MiB and computes for 300 ms."},
    {0},
};
