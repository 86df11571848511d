// What the host and the patched kernels share. This file is both C and CUDA.
//
// Each chosen launch has a probe in device memory, where its warps add up their accesses:
//
//     | struct probe | keys | tallies |
//
// For a full trace they also write each access to their context's ring, in pinned host memory.
// A warp reserves words with one atomic add, waits until the host has read what was there, and
// writes them. Each word's top bit tells this lap from the last, so a word publishes itself, and
// neither end needs a fence or has anything to clear.
#ifndef GPUPERF_COLLECTOR_ACCESS_DEVICE_H
#define GPUPERF_COLLECTOR_ACCESS_DEVICE_H

#include <stdint.h>

#include "../../access/site.h"

// An allocation.
struct span {
    uint64_t start;
    uint64_t end;
};

// A key is a site, and above it the number of the span touched, from 1. No key is 0.
#define MOST_SPANS ((1U << (64 - GP_SITE_BITS)) - 1)

struct ring {
    uint64_t read;      // How many words the host has taken.
    uint64_t heartbeat; // Changes as long as the host is there to take more.
    uint64_t apart[14]; // Keeps what the host writes out of the lines that the device writes.
    uint64_t words[];
};

// The ring's writing end, in device memory.
struct ring_head {
    uint64_t reserved;
    uint64_t apart[15];
    uint64_t known_read; // Saves asking the host each time.
    uint64_t is_abandoned;
};

#define RING_WORDS ((uint64_t)1 << 21)
#define RING_LAP_BIT ((uint64_t)1 << 63)
// A kernel goes on untraced after waiting this long for a host that shows no sign of life.
#define RING_PATIENCE_NS 10000000000ULL

// An access is these words. Unless its lanes keep to the stride, it is marked as listed, and its
// active lanes' addresses follow, with zeros up to a multiple of RECORD_WORDS.
enum {
    WORD_SITE,    // With RECORD_IS_LISTED.
    WORD_LANES,   // mask | stride << 32, signed.
    WORD_WARP,    // warp | launch << RECORD_WARP_BITS.
    WORD_ADDRESS, // The first active lane's.
    RECORD_WORDS
};

#define RECORD_IS_LISTED ((uint64_t)1 << 62)
#define RECORD_STRIDE_BITS 31
#define RECORD_WARP_BITS 43

// Multiprocessors keep apart in the first slots, so that they do not all queue for one tally. What
// finds no room there is counted once, in the rest. The host adds up the copies of a key.
#define FRONT_SLOTS 2048

// All the nodes of a graph are given one probe, which leads to their own by their grid ids.
#define GRID_SLOTS 65536
#define NOT_CHOSEN 1

struct probe {
    const uint64_t *by_grid; // For a graph: each grid's probe, NOT_CHOSEN, or 0 if it is unknown.
    uint64_t first_pc;       // Only instructions in [first_pc, end_pc) count.
    uint64_t end_pc;
    const struct span *spans;
    uint64_t *keys;
    struct gp_tally *tallies;
    struct ring *ring; // NULL unless every access is kept.
    struct ring_head *head;
    uint32_t span_count;
    uint32_t back_slots; // After the front ones. A power of two.
    uint64_t launch;
    uint64_t apart[6];
    // Written by the device.
    uint64_t uncounted;      // Accesses that found no slot, or no probe.
    uint64_t dynamic_shared; // Plus 1.
    uint64_t unused[14];
};

#endif
