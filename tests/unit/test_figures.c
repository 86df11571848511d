// Percentiles against a sort, and occupancy against NVIDIA's own calculator.
#include <cuda_occupancy.h>

#include "group/histogram.h"
#include "group/occupancy.h"
#include "trace_files.h"

static int compare_durations(const void *a, const void *b) {
    return GP_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void percentiles_keep_their_error_bound_however_they_are_merged(void **state) {
    (void)state;
    static const size_t counts[] = {1, 2, GP_EXACT_VALUES, GP_EXACT_VALUES + 1, 700, 5000};
    int64_t values[5000];
    uint64_t random = 1;
    for (size_t i = 0; i < GP_COUNT_OF(counts); i++) {
        struct gp_histogram whole = {0};
        struct gp_histogram parts[2] = {{0}};
        for (size_t n = 0; n < counts[i]; n++) {
            uint64_t shift = 9 + next_random_bits(&random) % 55;
            values[n] = (int64_t)(next_random_bits(&random) >> shift);
            gp_histogram_add(&whole, values[n]);
            gp_histogram_add(&parts[n % 4 == 0], values[n]);
        }
        gp_histogram_merge(&parts[1], &parts[0]);
        gp_sort(values, counts[i], sizeof *values, compare_durations);
        for (int percent = 1; percent <= 100; percent++) {
            int64_t truth = values[(counts[i] * percent + 99) / 100 - 1];
            int64_t error = counts[i] <= GP_EXACT_VALUES ? 0 : truth / 128;
            int64_t answer = gp_histogram_percentile(&whole, percent);
            assert_in_range(answer, truth - error, truth + error);
            assert_int_equal(gp_histogram_percentile(&parts[1], percent), answer);
        }
        free(whole.items);
        free(parts[0].items);
        free(parts[1].items);
    }
}

static int nvidias_resident_blocks(const struct gp_device_row *device,
                                   const struct gp_shape_row *shape) {
    size_t reserved = device->compute_major >= 8 ? 1024 : 0;
    cudaOccDeviceProp properties = {
        .computeMajor = (int)device->compute_major,
        .computeMinor = (int)device->compute_minor,
        .maxThreadsPerBlock = 1024,
        .maxThreadsPerMultiprocessor = (int)device->threads_per_sm,
        .regsPerBlock = 65536,
        .regsPerMultiprocessor = 65536,
        .warpSize = 32,
        .sharedMemPerBlock = 49152,
        .sharedMemPerMultiprocessor = device->shared_per_sm,
        .numSms = 100,
        .sharedMemPerBlockOptin = device->shared_per_sm - reserved,
        .reservedSharedMemPerBlock = reserved,
    };
    cudaOccFuncAttributes function = {.maxThreadsPerBlock = 1024,
                                      .numRegs = (int)shape->registers,
                                      .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                      .maxDynamicSharedSizeBytes = shape->shared};
    cudaOccDeviceState settings = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
    assert_int_equal(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function,
                                                             &settings, (int)shape->block_x,
                                                             shape->shared),
                     CUDA_OCC_SUCCESS);
    return result.activeBlocksPerMultiprocessor;
}

static void resident_blocks_agree_with_cuda_occupancy_h(void **state) {
    (void)state;
    // Major, minor, threads and KiB of shared memory.
    static const int models[][4] = {{7, 0, 2048, 96},   {7, 5, 1024, 64},  {8, 0, 2048, 164},
                                    {8, 6, 1536, 100},  {8, 9, 1536, 100}, {9, 0, 2048, 228},
                                    {10, 0, 2048, 228}, {12, 0, 1536, 100}};
    uint64_t random = 1;
    for (int trial = 0; trial < 40000; trial++) {
        const int *model = models[trial % GP_COUNT_OF(models)];
        struct gp_device_row device =
            GP_ROW(device, .compute_major = model[0], .compute_minor = model[1],
                   .threads_per_sm = model[2], .registers_per_sm = 65536,
                   .shared_per_sm = model[3] * 1024);
        uint64_t bits = next_random_bits(&random);
        struct gp_shape_row shape =
            GP_ROW(shape, .block_x = 1 + ((bits & 1023) >> (bits >> 10 & 3)), .block_y = 1,
                   .block_z = 1, .registers = (bits >> 12 & 255) >> (bits >> 20 & 3),
                   .shared = (bits >> 24) % (device.shared_per_sm - 1024) >> (bits >> 60));
        assert_int_equal(gp_resident_blocks(&device, &shape),
                         nvidias_resident_blocks(&device, &shape));
    }
}

static void occupancy_is_unknown_when_the_device_is(void **state) {
    (void)state;
    struct gp_shape_row shape =
        GP_ROW(shape, .block_x = 128, .block_y = 1, .block_z = 1, .registers = 32, .shared = 0);
    assert_int_equal(gp_occupancy(&GP_ROW(device, .ordinal = 0), &shape), GP_NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_keep_their_error_bound_however_they_are_merged),
        cmocka_unit_test(resident_blocks_agree_with_cuda_occupancy_h),
        cmocka_unit_test(occupancy_is_unknown_when_the_device_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
