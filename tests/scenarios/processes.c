/* Scenarios that fork, or take descriptors away. */
#include "scenario.h"

#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DESCRIPTOR_LIMIT = 1024
};

static void wait_for_success(pid_t child) {
    int status = -1;
    REQUIRE(child > 0);
    EXPECT(waitpid(child, &status, 0), child);
    EXPECT(status, 0);
}

static void *launch_in_batches(void *kernel) {
    for (int i = 0; i < 20; i++) {
        launch_many(kernel, 100, NULL);
        sleep_ms(1);
    }
    return NULL;
}

static void fork_while_busy(long child_count, bool executes) {
    pthread_t launcher = start_thread(launch_in_batches, start_cuda().empty);
    for (long i = 0; i < child_count; i++) {
        pid_t child = fork();
        if (child == 0) {
            if (executes) {
                CHECK(execl("/proc/self/exe", "scenario", "launches", "10", NULL));
            }
            exit(EXIT_SUCCESS);
        }
        wait_for_success(child);
    }
    CHECK(pthread_join(launcher, NULL));
    CHECK(cudaDeviceSynchronize());
}

static void fork_only(char **arguments) {
    fork_while_busy(number(arguments, 0, 4), false);
}

static void fork_and_exec(char **arguments) {
    fork_while_busy(number(arguments, 0, 4), true);
}

static void nvtx_then_fork(char **arguments) {
    (void)arguments;
    nvtxRangePushA("before fork");
    nvtxRangePop();
    pid_t child = fork();
    if (child == 0) {
        nvtxRangePushA("child");
        launch_many(start_cuda().empty, 10, NULL);
        CHECK(cudaDeviceSynchronize());
        nvtxRangePop();
        exit(EXIT_SUCCESS);
    }
    wait_for_success(child);
    nvtxRangePushA("after fork");
    nvtxRangePop();
}

static void orphan(char **arguments) {
    long delay_ms = number(arguments, 0, 300);
    pid_t child = fork();
    REQUIRE(child >= 0);
    CHECK(chdir("/"));
    struct kernels kernels = start_cuda();
    launch_many(kernels.empty, 10, NULL);
    if (child == 0) {
        sleep_ms(delay_ms);
        launch_many(kernels.scale_int, 10, NULL);
    }
    CHECK(cudaDeviceSynchronize());
}

static bool links_to(int descriptor, const char *prefix) {
    char path[64];
    char target[256] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return readlink(path, target, sizeof target - 1) > 0 &&
           strncmp(target, prefix, strlen(prefix)) == 0;
}

static bool may_be_the_drivers(int descriptor) {
    struct sockaddr_un address = {0};
    socklen_t length = sizeof address;
    int listening = 0;
    socklen_t listening_length = sizeof listening;
    getsockname(descriptor, (struct sockaddr *)&address, &length);
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listening, &listening_length);
    return listening || memmem(address.sun_path, sizeof address.sun_path, "cuda", 4) ||
           links_to(descriptor, "/dev/nvidia") || links_to(descriptor, "pipe:") ||
           links_to(descriptor, "anon_inode:[eventfd]");
}

/* Marks the open descriptors above 2, but for the real driver's. The fake has none. */
static void find_foreign_descriptors(bool foreign[DESCRIPTOR_LIMIT]) {
    bool real_driver = false;
    for (int descriptor = 3; descriptor < DESCRIPTOR_LIMIT; descriptor++) {
        foreign[descriptor] = fcntl(descriptor, F_GETFD) != -1;
        real_driver |= foreign[descriptor] && links_to(descriptor, "/dev/nvidia");
    }
    for (int descriptor = 3; real_driver && descriptor < DESCRIPTOR_LIMIT; descriptor++) {
        foreign[descriptor] = foreign[descriptor] && !may_be_the_drivers(descriptor);
    }
}

static void close_descriptors(char **arguments) {
    static const char content[] = "untouched\n";
    const long length = sizeof content - 1;
    struct kernels kernels = start_cuda();
    launch_many(kernels.empty, 1000, NULL);
    CHECK(cudaDeviceSynchronize());

    bool foreign[DESCRIPTOR_LIMIT] = {false};
    find_foreign_descriptors(foreign);
    int file = arguments[0] ? open(arguments[0], O_RDWR | O_CREAT | O_TRUNC, 0600)
                            : memfd_create("scenario", 0);
    EXPECT(write(file, content, length), length);
    for (int descriptor = 3; descriptor < DESCRIPTOR_LIMIT; descriptor++) {
        REQUIRE(!foreign[descriptor] || dup2(file, descriptor) == descriptor);
    }

    launch_many(kernels.empty, 1000, NULL);
    CHECK(cudaDeviceSynchronize());
    sleep_ms(300);
    foreign[file] = true;
    for (int descriptor = 3; descriptor < DESCRIPTOR_LIMIT; descriptor++) {
        char found[sizeof content] = "";
        if (foreign[descriptor]) {
            EXPECT(pread(descriptor, found, sizeof found, 0), length);
            CHECK(strcmp(found, content));
        }
    }
}

const struct scenario process_scenarios[] = {
    {"fork", "[CHILDREN=4]", fork_only,
     "2000 empty kernels from a thread, while the main thread forks CHILDREN that call exit(0)."},
    {"fork-exec", "[CHILDREN=4]", fork_and_exec,
     "As fork, but each child execs 'scenario launches 10': 2000 + 10 x CHILDREN kernels."},
    {"nvtx-fork", "", nvtx_then_fork,
     "The parent makes the ranges 'before fork' and 'after fork' and never starts CUDA. Between "
     "them, its child runs 10 empty kernels in the range 'child'."},
    {"orphan", "[DELAY_MS=300]", orphan,
     "Parent and child change to / and run 10 empty kernels each. The parent exits; DELAY_MS later "
     "the child runs 10 demo::scale<int>."},
    {"close-fds", "[FILE]", close_descriptors,
     "2000 empty kernels. Halfway, every descriptor above 2 that is not the driver's is replaced "
     "by "
     "FILE, which holds the line 'untouched'. Fails if, 300 ms after the work, it has changed or "
     "one "
     "of them is closed."},
    {0},
};
