// Plays a patched kernel's part, as record/collector/access/device.h describes it.
#include <sched.h>

#include "../../../record/collector/access/device.h"
#include "sanitizer.h"

#define WARPS_PER_BLOCK 4
#define LANES 32
#define RESIDENT_BLOCKS 2112
#define DYNAMIC_SHARED 64

static void put_words(const struct probe *probe, const uint64_t *words, size_t count) {
    uint64_t position = probe->head->reserved;
    probe->head->reserved += count;
    while (position + count > __atomic_load_n(&probe->ring->read, __ATOMIC_ACQUIRE) + RING_WORDS) {
        sched_yield();
    }
    // Backwards, since a GPU keeps to no order.
    while (count--) {
        uint64_t lap = (position + count) & RING_WORDS ? 0 : RING_LAP_BIT;
        __atomic_store_n(&probe->ring->words[(position + count) % RING_WORDS], words[count] | lap,
                         __ATOMIC_RELAXED);
    }
}

// Only requests are counted truly. A key has a few copies.
static void add_up(struct probe *probe, uint64_t site, uint64_t address, uint64_t block) {
    uint64_t key = site;
    for (uint64_t i = 0; i < probe->span_count; i++) {
        if (probe->spans[i].start <= address && address < probe->spans[i].end) {
            key |= (i + 1) << GP_SITE_BITS;
        }
    }
    size_t slot = block % 3 * 16;
    while (probe->keys[slot] && probe->keys[slot] != key) {
        slot++;
    }
    probe->keys[slot] = key;
    probe->dynamic_shared = DYNAMIC_SHARED + 1;
    struct gp_tally *tally = &probe->tallies[slot];
    *tally = (struct gp_tally){tally->requests + 1, tally->threads + LANES, tally->transfers + 4,
                               tally->ideal + 4};
}

static void run_warp(struct probe *probe, const struct fake_launch *launch, bool is_load,
                     uint64_t block, uint64_t warp) {
    uint64_t pc = FAKE_CODE_ADDRESS + (is_load ? 0x60 : 0x80);
    uint64_t site =
        GP_SITE(pc, 2, is_load ? GP_OPERATION_LOAD : GP_OPERATION_STORE, GP_SPACE_GLOBAL);
    uint64_t thread = (block * WARPS_PER_BLOCK + warp) * LANES;
    uint64_t words[RECORD_WORDS + LANES];
    words[WORD_SITE] = site;
    words[WORD_LANES] = UINT32_MAX | (uint64_t)sizeof(float) << 32;
    words[WORD_WARP] = thread / LANES | probe->launch << RECORD_WARP_BITS;
    words[WORD_ADDRESS] = (is_load ? launch->in : launch->out) + thread * sizeof(float);
    bool is_listed = is_load && launch->is_scattered;
    for (uint64_t lane = 0; is_listed && lane < LANES; lane++) {
        words[RECORD_WORDS + lane] =
            launch->in + (thread + lane) * (thread + lane) % 1009 * sizeof(float);
        words[WORD_SITE] |= RECORD_IS_LISTED;
        words[WORD_ADDRESS] = words[RECORD_WORDS];
    }
    if (pc >= probe->first_pc && pc < probe->end_pc) {
        add_up(probe, site, words[WORD_ADDRESS], block);
        if (probe->ring) {
            put_words(probe, words, RECORD_WORDS + (is_listed ? LANES : 0));
        }
    }
}

// The blocks that run together all load, in a jumble, and then all store.
void fake_run_patched(const struct fake_launch *launch, uint64_t grid, void *data) {
    struct probe *probe = data;
    if (probe && probe->by_grid) {
        uint64_t own = probe->by_grid[grid % GRID_SLOTS];
        probe->uncounted += !own;
        probe = own > NOT_CHOSEN ? (struct probe *)own : NULL; // NOLINT(performance-no-int-to-ptr)
    }
    for (uint64_t first = 0; probe && first < launch->blocks; first += RESIDENT_BLOCKS) {
        uint64_t left = launch->blocks - first;
        uint64_t warps = (left < RESIDENT_BLOCKS ? left : RESIDENT_BLOCKS) * WARPS_PER_BLOCK;
        for (uint64_t step = 0; step / 2 < warps; step++) {
            uint64_t warp = step * 104729 % warps;
            run_warp(probe, launch, step < warps, first + warp / WARPS_PER_BLOCK,
                     warp % WARPS_PER_BLOCK);
        }
    }
}
