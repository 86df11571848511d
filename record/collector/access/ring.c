// Reads the ring that device.h describes.
#include "ring.h"

#include <string.h>

#define WARP_LANES 32
#define LONGEST_RECORD (RECORD_WORDS + WARP_LANES)
#define LAUNCH_SPACING 4099
#define DIGIT_BITS 11
#define DIGIT_VALUES (1 << DIGIT_BITS)

// Says if all of them are of this lap.
static bool copy_words(const struct ring *ring, uint64_t position, size_t count, uint64_t *out) {
    for (size_t i = 0; i < count; i++, position++) {
        uint64_t word = __atomic_load_n(&ring->words[position % RING_WORDS], __ATOMIC_RELAXED);
        if (!(word & RING_LAP_BIT) == !(position & RING_WORDS)) {
            return false;
        }
        out[i] = word & ~RING_LAP_BIT;
    }
    return true;
}

static size_t listed_lanes(const uint64_t *access) {
    return access[WORD_SITE] & RECORD_IS_LISTED ? __builtin_popcount((uint32_t)access[WORD_LANES])
                                                : 0;
}

// Within a batch a slot's count only rises, whoever has it, so no warp's accesses change places.
static uint64_t sort_key(struct ring_reader *reader, uint64_t warp_word) {
    uint64_t launch = ((warp_word >> RECORD_WARP_BITS) - reader->first_launch) % MOST_RING_LAUNCHES;
    struct warp_count *slot = &reader->warps[(warp_word + launch * LAUNCH_SPACING) % WARP_SLOTS];
    uint16_t owner = warp_word / WARP_SLOTS + (warp_word >> RECORD_WARP_BITS) * LAUNCH_SPACING;
    if (slot->owner != owner && slot->batch != reader->batch) {
        slot->count = 0;
    }
    *slot = (struct warp_count){owner, reader->batch, slot->count + 1};
    return (launch << 32 | slot->count) * WARP_SLOTS + warp_word % WARP_SLOTS;
}

static bool take_access(struct ring_reader *reader) {
    uint64_t *words = reader->words + reader->word_count;
    if (!copy_words(reader->ring, reader->position, RECORD_WORDS, words)) {
        return false;
    }
    size_t listed = (listed_lanes(words) + RECORD_WORDS - 1) / RECORD_WORDS * RECORD_WORDS;
    if (!copy_words(reader->ring, reader->position + RECORD_WORDS, listed, words + RECORD_WORDS)) {
        return false;
    }
    reader->entries[0][reader->access_count++] =
        (struct batch_entry){sort_key(reader, words[WORD_WARP]), reader->word_count};
    reader->word_count += RECORD_WORDS + listed;
    reader->position += RECORD_WORDS + listed;
    return true;
}

bool ring_take(struct ring_reader *reader) {
    bool has_room = true;
    do {
        has_room = reader->word_count + LONGEST_RECORD <= BATCH_WORDS;
    } while (has_room && take_access(reader));
    __atomic_store_n(&reader->ring->read, reader->position, __ATOMIC_RELEASE);
    ring_beat(reader->ring);
    return !has_room;
}

void ring_beat(struct ring *ring) {
    __atomic_fetch_add(&ring->heartbeat, 1, __ATOMIC_RELAXED);
}

static void sort_by_digit(const struct batch_entry *from, struct batch_entry *to, size_t count,
                          int shift) {
    uint32_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
    }
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++) {
        starts[digit] += starts[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        to[starts[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
    }
}

// A radix sort: the warps that run together differ in few bits.
static const struct batch_entry *sort_batch(struct ring_reader *reader) {
    uint64_t varying = 0;
    for (size_t i = 0; i < reader->access_count; i++) {
        varying |= reader->entries[0][i].key ^ reader->entries[0][0].key;
    }
    int side = 0;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGIT_VALUES) {
            sort_by_digit(reader->entries[side], reader->entries[!side], reader->access_count,
                          shift);
            side = !side;
        }
    }
    return reader->entries[side];
}

// Whether the next warp made the same access, that much further on.
static bool repeats(const uint64_t *access, const uint64_t *next, uint64_t distance) {
    bool is_alike = next[WORD_WARP] == access[WORD_WARP] + 1 &&
                    next[WORD_SITE] == access[WORD_SITE] && next[WORD_LANES] == access[WORD_LANES];
    for (size_t i = WORD_ADDRESS; is_alike && i < RECORD_WORDS + listed_lanes(access); i++) {
        is_alike = next[i] - access[i] == distance;
    }
    return is_alike;
}

// The first of these accesses, with as many of the others as repeat it.
static struct gp_run first_run(const uint64_t *words, const struct batch_entry *entries,
                               size_t count) {
    const uint64_t *access = words + entries[0].position;
    uint64_t distance =
        count > 1 ? words[entries[1].position + WORD_ADDRESS] - access[WORD_ADDRESS] : 0;
    uint32_t warps = 1;
    while (warps < count && repeats(words + entries[warps - 1].position,
                                    words + entries[warps].position, distance)) {
        warps++;
    }
    return (struct gp_run){
        .site = access[WORD_SITE] & GP_SITE_MASK,
        .warp = access[WORD_WARP] % ((uint64_t)1 << RECORD_WARP_BITS),
        .address = access[WORD_ADDRESS],
        .stride = (int64_t)(access[WORD_LANES] << 1) >> (64 - RECORD_STRIDE_BITS),
        .warp_stride = warps > 1 ? (int64_t)distance : 0,
        .warp_count = warps,
        .mask = (uint32_t)access[WORD_LANES],
        .launch = access[WORD_WARP] >> RECORD_WARP_BITS,
    };
}

// Each run takes the next lanes for as long as they keep to its stride. Returns their count.
static size_t split(struct gp_run run, const uint64_t *addresses, struct gp_run *runs) {
    size_t count = 0;
    for (uint32_t left = run.mask; left;) {
        int first = __builtin_ctz(left);
        uint32_t others = left & (left - 1);
        run.address = addresses[0];
        run.stride =
            others ? (int64_t)(addresses[1] - addresses[0]) / (__builtin_ctz(others) - first) : 0;
        run.mask = 0;
        while (left &&
               *addresses == run.address + (uint64_t)run.stride * (__builtin_ctz(left) - first)) {
            run.mask |= left & -left;
            left &= left - 1;
            addresses++;
        }
        run.continues = left != 0;
        runs[count++] = run;
    }
    return count;
}

void ring_deliver(struct ring_reader *reader, run_receiver *receive, void *context) {
    const struct batch_entry *entries = sort_batch(reader);
    struct gp_run runs[RUNS_PER_DELIVERY + WARP_LANES];
    size_t count = 0;
    for (size_t i = 0; i < reader->access_count;) {
        const uint64_t *access = reader->words + entries[i].position;
        runs[count] = first_run(reader->words, entries + i, reader->access_count - i);
        i += runs[count].warp_count;
        size_t added =
            listed_lanes(access) ? split(runs[count], access + RECORD_WORDS, runs + count) : 1;
        if (count + added > RUNS_PER_DELIVERY) {
            receive(context, runs, count);
            memmove(runs, runs + count, added * sizeof *runs);
            count = 0;
        }
        count += added;
    }
    if (count) {
        receive(context, runs, count);
    }
    reader->word_count = 0;
    reader->access_count = 0;
    reader->batch++;
}
