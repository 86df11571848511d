// Works out occupancy from the limits on warps, registers, shared memory and blocks. It needs no
// CUDA header, so that any machine can report; a test holds it to cuda_occupancy.h.
#include "occupancy.h"

#include "gpuperf/memory.h"

#define WARP_THREADS 32
#define REGISTER_GRAIN 256
#define LARGEST_PLAUSIBLE (1 << 20)

static int64_t round_up(int64_t value, int64_t grain) {
    return (value + grain - 1) / grain * grain;
}

static bool is_within(int64_t value, int64_t least) {
    return value >= least && value <= LARGEST_PLAUSIBLE;
}

// Other tools' traces leave this limit out.
static int64_t most_blocks(const struct gp_device_row *device) {
    static const struct {
        int major;
        int minor;
        int blocks;
    } limits[] = {{6, 0, 32},  {6, 1, 32},  {7, 0, 32},  {7, 5, 16}, {8, 0, 32},
                  {8, 6, 16},  {8, 7, 16},  {8, 9, 24},  {9, 0, 32}, {10, 0, 32},
                  {10, 3, 32}, {11, 0, 24}, {12, 0, 24}, {12, 1, 24}};
    for (size_t i = 0; device->blocks_per_sm <= 0 && i < GP_COUNT_OF(limits); i++) {
        if (limits[i].major == device->compute_major && limits[i].minor == device->compute_minor) {
            return limits[i].blocks;
        }
    }
    return device->blocks_per_sm;
}

static int64_t block_warps(const struct gp_shape_row *shape) {
    if (!is_within(shape->block_x, 1) || !is_within(shape->block_y, 1) ||
        !is_within(shape->block_z, 1)) {
        return GP_NULL;
    }
    return round_up(shape->block_x * shape->block_y * shape->block_z, WARP_THREADS) / WARP_THREADS;
}

int64_t gp_resident_blocks(const struct gp_device_row *device, const struct gp_shape_row *shape) {
    int64_t warps = block_warps(shape);
    int64_t blocks = most_blocks(device);
    if (warps <= 0 || blocks <= 0 || device->compute_major <= 0 ||
        !is_within(shape->registers, 0) || !is_within(shape->shared, 0) ||
        !is_within(device->threads_per_sm, WARP_THREADS) ||
        !is_within(device->registers_per_sm, 1) || !is_within(device->shared_per_sm, 1)) {
        return GP_NULL;
    }
    blocks = GP_MIN(blocks, device->threads_per_sm / WARP_THREADS / warps);

    // The register file is split among schedulers, and a warp must fit within one part.
    int64_t parts = device->compute_major == 6 && device->compute_minor == 0 ? 2 : 4;
    int64_t warp_registers = round_up(shape->registers * WARP_THREADS, REGISTER_GRAIN);
    if (warp_registers) {
        blocks = GP_MIN(blocks, device->registers_per_sm / parts / warp_registers * parts / warps);
    }
    // From Ampere on, the driver keeps 1 KiB of each block's shared memory for itself.
    int64_t shared = device->compute_major >= 8 ? round_up(shape->shared + 1024, 128)
                                                : round_up(shape->shared, 256);
    return shared ? GP_MIN(blocks, device->shared_per_sm / shared) : blocks;
}

int64_t gp_occupancy(const struct gp_device_row *device, const struct gp_shape_row *shape) {
    int64_t blocks = gp_resident_blocks(device, shape);
    // None can only mean that the trace's facts are wrong, since the kernel ran.
    if (blocks <= 0) {
        return GP_NULL;
    }
    return blocks * block_warps(shape) * WARP_THREADS * GP_FULL_OCCUPANCY / device->threads_per_sm;
}
