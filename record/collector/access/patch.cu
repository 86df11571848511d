// What a patched kernel runs before each memory instruction. Every active lane arrives here, and
// together they work out what the warp's request costs. device.h describes where it goes.
#include <sanitizer_patching.h>

#include "device.h"

#define INLINE static __device__ __forceinline__
#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult
#define SPECIAL(name)                                  \
    [] {                                               \
        unsigned value;                                \
        asm("mov.u32 %0, %%" #name ";" : "=r"(value)); \
        return value;                                  \
    }()

namespace {

constexpr unsigned SECTOR_LOG = 5;
constexpr unsigned BANK_LOG = 2;
constexpr unsigned WAVEFRONT_LOG = 7;
constexpr unsigned COPIES = 32;
constexpr unsigned LONGEST_FRONT_SEARCH = 3;
constexpr unsigned LONGEST_SEARCH = 1024;

// The lanes that make one request, as one of them sees it.
struct request {
    unsigned mask;
    unsigned lane;
    unsigned width_log;
    uint64_t address;

    __device__ unsigned leader() const {
        return __ffs(mask) - 1;
    }
    __device__ unsigned below(unsigned lanes) const {
        return lanes & ((1U << lane) - 1);
    }
    __device__ unsigned rank() const {
        return __popc(below(mask));
    }
    __device__ unsigned count(bool is_true) const {
        return __popc(__ballot_sync(mask, is_true));
    }
    template <typename T> __device__ bool is_first_with(T value) const {
        return !below(__match_any_sync(mask, value));
    }
};

struct cost {
    unsigned transfers;
    unsigned ideal;
};

} // namespace

INLINE unsigned long long *atomic(uint64_t *word) {
    return reinterpret_cast<unsigned long long *>(word);
}

INLINE uint64_t fresh(const uint64_t &word) {
    return *static_cast<const volatile uint64_t *>(&word);
}

INLINE unsigned sectors_for(unsigned bytes) {
    return (bytes + (1 << SECTOR_LOG) - 1) >> SECTOR_LOG;
}

INLINE cost global_cost(const request &r) {
    bool is_leader = r.lane == r.leader();
    uint64_t before =
        __shfl_sync(r.mask, r.address, 31 - __clz(r.below(r.mask) | 1U << r.leader()));
    bool is_new_address = is_leader || r.address != before;
    bool is_new_sector = is_leader || r.address >> SECTOR_LOG != before >> SECTOR_LOG;
    // Matching is slow, and addresses that rise need only be compared with their neighbours.
    if (__any_sync(r.mask, r.address < before)) {
        is_new_address = r.is_first_with(r.address);
        is_new_sector = r.is_first_with(r.address >> SECTOR_LOG);
    }
    return {r.count(is_new_sector), sectors_for(r.count(is_new_address) << r.width_log)};
}

// Local memory is interleaved: the same word of eight neighbouring lanes makes a sector.
INLINE cost local_cost(const request &r) {
    unsigned words = r.width_log > BANK_LOG ? 1 << (r.width_log - BANK_LOG) : 1;
    unsigned sector = (unsigned)r.address >> BANK_LOG << 2 | r.lane >> 3;
    return {words * r.count(r.is_first_with(sector)),
            words * sectors_for(__popc(r.mask) << BANK_LOG)};
}

INLINE bool lanes_pair_up(const request &r, unsigned distance) {
    unsigned other = r.mask >> (r.lane ^ distance) & 1 ? r.lane ^ distance : r.lane;
    return __all_sync(r.mask,
                      __shfl_sync(r.mask, (unsigned)r.address, other) == (unsigned)r.address);
}

// A wavefront serves one word of each bank, so a wide request is served in phases of 16 or 8
// lanes, or twice that where lanes load in pairs. A phase lasts as long as its busiest bank.
// Lanes that want one word share a turn, unless they change it atomically.
INLINE cost shared_cost(const request &r, bool may_pair, bool is_atomic) {
    unsigned unit_log = max(r.width_log, BANK_LOG);
    unsigned lanes_log = WAVEFRONT_LOG - unit_log;
    bool is_paired =
        may_pair && unit_log > BANK_LOG && (lanes_pair_up(r, 1) || lanes_pair_up(r, 2));
    unsigned phase = r.lane >> (lanes_log + is_paired);
    unsigned unit = (unsigned)r.address >> unit_log;
    unsigned bank = unit & ((1 << lanes_log) - 1);
    unsigned repeats = __popc(r.below(__match_any_sync(r.mask, unit << 2 | phase)));
    bool takes_turn = is_atomic || !repeats;
    unsigned rivals =
        __match_any_sync(r.mask, bank << 2 | phase) & __ballot_sync(r.mask, takes_turn);
    unsigned turn = takes_turn ? __popc(r.below(rivals)) : 0;
    unsigned ideal_turn = is_atomic ? repeats : 0;
    return {r.count(r.is_first_with(turn << 2 | phase)),
            r.count(r.is_first_with(ideal_turn << 2 | phase))};
}

// Counted from 1, or 0 if the address is in none.
INLINE uint64_t find_span(const probe &p, uint64_t address) {
    unsigned low = 0;
    for (unsigned high = p.span_count; low < high;) {
        unsigned middle = (low + high) / 2;
        if (p.spans[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low && address < p.spans[low - 1].end ? low : 0;
}

// Returns the key's place among those slots, or -1.
INLINE int claim(probe &p, uint64_t key, unsigned salt, unsigned first, unsigned count,
                 unsigned most_steps) {
    unsigned hash = (unsigned)key ^ (unsigned)(key >> 32) ^ salt << 27;
    hash = __umulhi((hash ^ hash >> 15) * 0x9E3779B1U, count);
#pragma unroll 1
    for (unsigned step = 0; step < most_steps; step++) {
        unsigned slot = first + ((hash + step) & (count - 1));
        uint64_t found = p.keys[slot];
        if (!found) {
            // The host is not told this of a graph's node.
            p.dynamic_shared = SPECIAL(dynamic_smem_size) + 1;
            found = atomicCAS(atomic(&p.keys[slot]), 0, key);
        }
        if (!found || found == key) {
            return (int)slot;
        }
    }
    return -1;
}

INLINE void add_up(probe &p, const request &r, uint64_t site, cost c) {
    if (r.lane != r.leader()) {
        return;
    }
    uint64_t span = GP_SITE_SPACE(site) == GP_SPACE_GLOBAL ? find_span(p, r.address) : 0;
    uint64_t key = site | span << GP_SITE_BITS;
    int slot = claim(p, key, SPECIAL(smid) % COPIES, 0, FRONT_SLOTS, LONGEST_FRONT_SEARCH);
    slot = slot < 0 ? claim(p, key, 0, FRONT_SLOTS, p.back_slots, LONGEST_SEARCH) : slot;
    if (slot < 0) {
        atomicAdd(atomic(&p.uncounted), 1);
        return;
    }
    gp_tally &tally = p.tallies[slot];
    atomicAdd(atomic(&tally.requests), 1);
    atomicAdd(atomic(&tally.threads), __popc(r.mask));
    atomicAdd(atomic(&tally.transfers), c.transfers);
    atomicAdd(atomic(&tally.ideal), c.ideal);
}

INLINE uint64_t now_ns() {
    uint64_t time_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time_ns));
    return time_ns;
}

// Says whether the host has made room for the words before `end`. Asking the host is slow, so a
// warp does it seldom, and tells the others.
INLINE bool wait_for_room(const probe &p, uint64_t end) {
    uint64_t heartbeat = 0;
    uint64_t deadline_ns = 0;
    for (unsigned round = 0; end > fresh(p.head->known_read) + RING_WORDS; round++) {
        if (fresh(p.head->is_abandoned)) {
            return false;
        }
        if ((round + end / RECORD_WORDS) % 64 == 0) {
            atomicMax(atomic(&p.head->known_read), fresh(p.ring->read));
            uint64_t latest = fresh(p.ring->heartbeat);
            if (!deadline_ns || latest != heartbeat) {
                heartbeat = latest;
                deadline_ns = now_ns() + RING_PATIENCE_NS;
            } else if (now_ns() > deadline_ns) {
                atomicExch(atomic(&p.head->is_abandoned), 1);
            }
        }
        __nanosleep(20000);
    }
    return true;
}

INLINE void put_word(const probe &p, uint64_t position, uint64_t word) {
    uint64_t lap = position & RING_WORDS ? 0 : RING_LAP_BIT;
    *static_cast<volatile uint64_t *>(&p.ring->words[position % RING_WORDS]) =
        (word & ~RING_LAP_BIT) | lap;
}

// Says whether each lane's address is the first one's plus a stride for each lane between them.
INLINE bool find_stride(const request &r, uint64_t base, int &stride) {
    unsigned others = r.mask & (r.mask - 1);
    unsigned second = others ? __ffs(others) - 1 : r.leader();
    int distance = (int)(__shfl_sync(r.mask, r.address, second) - base);
    stride = others ? distance / (int)(second - r.leader()) : 0;
    stride = (int)((unsigned)stride << (32 - RECORD_STRIDE_BITS)) >> (32 - RECORD_STRIDE_BITS);
    return __all_sync(r.mask, r.address == base + (int64_t)stride * (r.lane - r.leader()));
}

INLINE uint64_t warp_in_grid() {
    uint64_t block = ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    return block * ((blockDim.x * blockDim.y * blockDim.z + 31) / 32) + thread / 32;
}

INLINE void keep(const probe &p, const request &r, uint64_t site) {
    uint64_t base = __shfl_sync(r.mask, r.address, r.leader());
    int stride;
    unsigned lanes = __popc(r.mask);
    unsigned listed = find_stride(r, base, stride) ? 0 : lanes;
    unsigned size = RECORD_WORDS + (listed + RECORD_WORDS - 1) / RECORD_WORDS * RECORD_WORDS;
    uint64_t position = UINT64_MAX;
    if (r.lane == r.leader()) {
        position = atomicAdd(atomic(&p.head->reserved), size);
        position = wait_for_room(p, position + size) ? position : UINT64_MAX;
    }
    position = __shfl_sync(r.mask, position, r.leader());
    if (position == UINT64_MAX) {
        return;
    }
    uint64_t warp = warp_in_grid();
    for (unsigned i = r.rank(); i < RECORD_WORDS; i += lanes) {
        put_word(p, position + i,
                 i == WORD_SITE    ? site | (listed ? RECORD_IS_LISTED : 0)
                 : i == WORD_LANES ? r.mask | (uint64_t)stride << 32
                 : i == WORD_WARP  ? warp | p.launch << RECORD_WARP_BITS
                                   : base);
    }
    for (unsigned i = r.rank(); i < size - RECORD_WORDS; i += lanes) {
        put_word(p, position + RECORD_WORDS + i, i < listed ? r.address : 0);
    }
}

// NULL if this launch is not looked at.
INLINE probe *probe_of(void *data, bool is_leader) {
    probe *given = static_cast<probe *>(data);
    if (!given || !given->by_grid) {
        return given;
    }
    uint64_t grid;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    uint64_t own = given->by_grid[grid % GRID_SLOTS];
    if (!own && is_leader) {
        atomicAdd(atomic(&given->uncounted), 1);
    }
    return own > NOT_CHOSEN ? reinterpret_cast<probe *>(own) : nullptr;
}

// `takes_part` is false for a lane that runs the instruction but whose address is not used.
INLINE SanitizerPatchResult observe(void *data, uint64_t pc, gp_memory_space space,
                                    unsigned operation, uint64_t address, unsigned width,
                                    bool takes_part = true, bool may_pair = false) {
    unsigned arrived = __activemask();
    request r = {__match_any_sync(arrived, (unsigned)pc | takes_part), SPECIAL(laneid),
                 31U - __clz(width | 1), address};
    probe *p = takes_part ? probe_of(data, r.lane == r.leader()) : nullptr;
    if (p && pc >= p->first_pc && pc < p->end_pc) {
        uint64_t site = GP_SITE(pc, r.width_log, operation, space);
        cost c = space == GP_SPACE_GLOBAL ? global_cost(r)
                 : space == GP_SPACE_LOCAL
                     ? local_cost(r)
                     : shared_cost(r, may_pair, operation == GP_OPERATION_ATOMIC);
        add_up(*p, r, site, c);
        if (p->ring) {
            keep(*p, r, site);
        }
    }
    // The kernel's next request must find the lanes as together as they were.
    __syncwarp(arrived);
    return SANITIZER_PATCH_SUCCESS;
}

INLINE unsigned operation_of(uint32_t flags) {
    static_assert(SANITIZER_MEMORY_DEVICE_FLAG_READ == (int)GP_OPERATION_LOAD &&
                  SANITIZER_MEMORY_DEVICE_FLAG_WRITE == (int)GP_OPERATION_STORE);
    return flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH ? GP_OPERATION_PREFETCH : flags & 3;
}

PATCH gpuperf_global(void *data, uint64_t pc, void *address, uint32_t width, uint32_t flags,
                     const void *) {
    return observe(data, pc, GP_SPACE_GLOBAL, operation_of(flags), (uint64_t)address, width);
}

PATCH gpuperf_local(void *data, uint64_t pc, void *address, uint32_t width, uint32_t flags,
                    const void *) {
    return observe(data, pc, GP_SPACE_LOCAL, operation_of(flags), (uint64_t)address, width);
}

PATCH gpuperf_shared(void *data, uint64_t pc, void *address, uint32_t width, uint32_t flags,
                     const void *) {
    unsigned operation = operation_of(flags);
    return observe(data, pc, GP_SPACE_SHARED, operation, (uint64_t)address, width, true,
                   operation == GP_OPERATION_LOAD);
}

PATCH gpuperf_cluster(void *data, uint64_t pc, void *address, uint32_t width, uint32_t flags,
                      const void *) {
    return observe(data, pc, GP_SPACE_CLUSTER, operation_of(flags), (uint64_t)address, width);
}

// Each matrix takes its rows' addresses from eight lanes.
PATCH gpuperf_matrix(void *data, uint64_t pc, uint32_t address, uint32_t width, uint32_t flags,
                     uint32_t matrices, const void *) {
    return observe(data, pc, GP_SPACE_SHARED, operation_of(flags), address, width,
                   SPECIAL(laneid) < 8 * matrices);
}

// A lane with no source fills its destination with zeros.
PATCH gpuperf_copy(void *data, uint64_t pc, void *source, uint32_t destination, uint32_t width) {
    observe(data, pc, GP_SPACE_GLOBAL, GP_OPERATION_LOAD, (uint64_t)source, width, source);
    return observe(data, pc, GP_SPACE_SHARED, GP_OPERATION_STORE, destination, width);
}
