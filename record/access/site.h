// How the device, the collector and the recorder name a memory instruction and count its work.
// This file is both C and CUDA.
#ifndef GPUPERF_RECORD_ACCESS_SITE_H
#define GPUPERF_RECORD_ACCESS_SITE_H

#include <stdint.h>

enum gp_memory_space {
    GP_SPACE_GLOBAL,
    GP_SPACE_SHARED,
    GP_SPACE_LOCAL,
    GP_SPACE_CLUSTER, // Another block's shared memory.
};

enum gp_access_operation {
    GP_OPERATION_PREFETCH,
    GP_OPERATION_LOAD,
    GP_OPERATION_STORE,
    GP_OPERATION_ATOMIC,
};

// A site is one way in which one instruction uses memory. Most instructions have one, but a copy
// loads and stores, and a generic pointer can lead to any space. From the lowest bit: the space
// (2), the operation (2), the width's logarithm (3), and the instruction's address over 16 (44).
#define GP_SITE_BITS 51
#define GP_SITE_MASK (((uint64_t)1 << GP_SITE_BITS) - 1)
#define GP_SITE(pc, width_log, operation, space) \
    (((uint64_t)(pc) >> 4 << 7 | (width_log) << 4 | (operation) << 2 | (space)) & GP_SITE_MASK)
#define GP_SITE_SPACE(site) ((enum gp_memory_space)((site)&3))
#define GP_SITE_OPERATION(site) ((enum gp_access_operation)((site) >> 2 & 3))
#define GP_SITE_WIDTH(site) (1U << ((site) >> 4 & 7))
#define GP_SITE_PC(site) (((site)&GP_SITE_MASK) >> 7 << 4)

struct gp_tally {
    uint64_t requests; // Times that a warp ran the instruction.
    uint64_t threads;
    uint64_t transfers; // Sectors, or in shared memory wavefronts.
    uint64_t ideal;     // The fewest transfers that could have carried the same bytes.
};

// Lanes of one warp's access whose addresses are a base and a stride. A regular access is one run.
// It also stands for the warps that follow, if they made the same access further on in memory.
struct gp_run {
    uint64_t site;
    uint64_t warp;    // Counted through the whole grid, x first.
    uint64_t address; // Of its first lane.
    int64_t stride;   // From one lane to the next.
    int64_t warp_stride;
    uint32_t warp_count;
    uint32_t mask;
    uint32_t launch;    // The bits of its number that GP_LAUNCH_MASK has.
    uint32_t continues; // The next run has more lanes of these accesses.
};

#define GP_LAUNCH_MASK ((1U << 20) - 1)

#endif
