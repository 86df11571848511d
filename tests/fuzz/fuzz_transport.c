// Plays a target that writes anything into its hello and its shared memory. Whatever the recorder
// makes of that must be a sound trace.
#include <sys/file.h>

#include "gpuperf/trace.h"
#include "record/targets.h"
#include "tests/unit/shared_memory.h"

struct input {
    const uint8_t *bytes;
    size_t size;
};

static void take(struct input *input, void *into, size_t size) {
    size = GP_MIN(size, input->size);
    memcpy(into, input->bytes, size);
    input->bytes += size;
    input->size -= size;
}

// Each step fills one slab: its number, state, sequence and writer, a size, and that many bytes.
static void scribble_on_slab(struct input *input, struct gp_shared *shared) {
    uint8_t step[6] = {0};
    take(input, step, sizeof step);
    struct gp_slab *slab = &shared->slabs[step[0] % GP_FEWEST_SLABS];
    shared->slab_states[step[0] % GP_FEWEST_SLABS] = step[1];
    slab->sequence = step[2];
    slab->tid = step[3];
    slab->used = step[4] | step[5] << 8;
    take(input, slab->messages, GP_MIN(slab->used, sizeof slab->messages));
}

static void play_target(struct input input, struct gp_journal *journal) {
    size_t size = gp_shared_size(GP_FEWEST_SLABS);
    int fd = sealed_memory(size, F_SEAL_SHRINK);
    struct gp_shared *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    flock(fd, LOCK_SH);
    shared->next_sequence = 200;
    struct gp_targets targets = {.journal = journal};
    struct gp_hello hello = {0};
    // The end of the input serves again as the hello and the header's counters.
    size_t tail = GP_MIN(input.size, offsetof(struct gp_shared, slab_states));
    memcpy(&hello, input.bytes + input.size - tail, tail);
    gp_targets_add(&targets, getpid(), &hello, fd);
    for (struct input rest = input; rest.size;) {
        scribble_on_slab(&rest, shared);
        gp_targets_drain(&targets);
    }
    memcpy(shared, input.bytes + input.size - tail, tail);
    gp_targets_flush(&targets);
    munmap(shared, size);
    gp_targets_finish(&targets);
}

static void require_sound_trace(int fd) {
    struct gp_error error;
    struct gp_trace *trace = gp_trace_open(&(struct gp_trace_source){"fuzzed", fd}, 1, &error);
    if (!trace) {
        abort();
    }
    struct gp_batch *batch = gp_batch_create(trace);
    struct gp_chunks chunks = gp_trace_all_chunks(trace);
    int64_t row[GP_MOST_FIELDS];
    for (size_t i = 0; i < chunks.count && gp_batch_load(batch, &chunks.items[i]); i++) {
        gp_batch_row(batch, 0, row);
    }
    struct gp_file_health health = gp_trace_file_health(trace, 0);
    if (!health.is_closed || health.damaged_chunks) {
        abort();
    }
    gp_batch_free(batch);
    gp_trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int fd = memfd_create("trace", MFD_CLOEXEC);
    struct gp_error error;
    struct gp_record_summary summary = {0};
    struct gp_journal journal = {.writer = gp_writer_create(fd, 0, &error),
                                 .summary = &summary,
                                 .symbols = gp_symbols_create(),
                                 .recording = GP_NULL};
    play_target((struct input){bytes, size}, &journal);
    gp_writer_finish(journal.writer, &error);
    gp_writer_free(journal.writer);
    gp_journal_free(&journal);
    gp_record_summary_free(&summary);
    require_sound_trace(fd);
    return 0;
}
