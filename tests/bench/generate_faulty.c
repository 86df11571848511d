// Writes a trace that is hard work for explain: it has stacks, and many faults to weigh. Prints how
// many events it holds.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/rehearsal.h"

#define LAUNCHES_A_STEP 400

// Returns the number of events.
static int64_t play_step(struct rehearsal *run, uint64_t *random) {
    static const char *const kernels[] = {"add", "multiply", "normalize", "reduce", "gather"};
    think(run, 2500);
    copy(at_line(run, 10), 8 * MIB, PAGEABLE | ASYNC);
    call_cuda(at_line(run, 11), "cudaMalloc", 400);
    for (int i = 0; i < LAUNCHES_A_STEP; i++) {
        int64_t noise = (int64_t)(next_random_bits(random) >> 32);
        run->now_ns += noise % 3000;
        launch(at_line(run, 100 + i % 50), kernels[i % GP_COUNT_OF(kernels)], 1 + noise / 3000 % 6);
    }
    launch(at_line(run, 12), "multiply", 2000);
    copy(at_line(run, 13), 4, DOWNLOAD | ASYNC);
    sync_stream(run);
    free_memory(at_line(run, 14), 300);
    return 2 * (LAUNCHES_A_STEP + 3) + 3;
}

int main(int count, char **words) {
    if (count != 3) {
        fputs("usage: generate_faulty OUT EVENTS\n", stderr);
        return 2;
    }
    int fd = open(words[1], O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) {
        perror(words[1]);
        return 1;
    }
    struct rehearsal *run = begin_rehearsal_in(fd);
    uint64_t random = 1;
    int64_t events = 0;
    for (int64_t wanted = (int64_t)strtod(words[2], NULL); events < wanted;) {
        events += play_step(run, &random);
    }
    finish_and_free_writer(run->writer);
    printf("{\"events\": %" PRId64 "}\n", events);
    free(run);
    return 0;
}
