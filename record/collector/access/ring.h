// The host's end of a ring. It takes accesses in batches, lines up each warp's Nth access with
// its neighbours', and encodes them as runs. It knows nothing of CUDA.
#ifndef GPUPERF_COLLECTOR_ACCESS_RING_H
#define GPUPERF_COLLECTOR_ACCESS_RING_H

#include <stdbool.h>
#include <stddef.h>

#include "device.h"

#define BATCH_WORDS ((size_t)1 << 18)
#define BATCH_ACCESSES (BATCH_WORDS / RECORD_WORDS)
#define RUNS_PER_DELIVERY 72
#define WARP_SLOTS (1 << 16)
// How many launches may write to a ring at once.
#define MOST_RING_LAUNCHES (1 << 15)

struct batch_entry {
    uint64_t key;
    uint32_t position; // In the batch's words.
};

// How many accesses a warp has made. Two warps may share one, which costs only compression.
struct warp_count {
    uint16_t owner;
    uint16_t batch; // In which it was last used.
    uint32_t count;
};

// Large. All zeros but for `ring` is one that reads from the start.
struct ring_reader {
    struct ring *ring;
    uint64_t position;
    uint64_t first_launch;
    size_t word_count;
    size_t access_count;
    uint16_t batch;
    struct warp_count warps[WARP_SLOTS];
    uint64_t words[BATCH_WORDS];
    struct batch_entry entries[2][BATCH_ACCESSES];
};

// Adds to the batch what has been written whole, and frees its room. Says if the batch is full.
bool ring_take(struct ring_reader *reader);
// Tells waiting warps that the host is still there.
void ring_beat(struct ring *ring);

// Is given whole accesses, at most RUNS_PER_DELIVERY runs at a time.
typedef void run_receiver(void *context, const struct gp_run *runs, size_t count);
// Empties the batch. Each warp's accesses stay in order.
void ring_deliver(struct ring_reader *reader, run_receiver *receive, void *context);

#endif
