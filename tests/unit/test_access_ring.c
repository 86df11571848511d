// The host's end of --mem-access's ring: what it takes, and how it encodes that.
#include <pthread.h>
#include <sched.h>

#include "record/collector/access/ring.h"
#include "trace_files.h"

#define LANES 32
#define ALL UINT32_MAX
#define LOAD GP_SITE(0x7f0000001060, 2, GP_OPERATION_LOAD, GP_SPACE_GLOBAL)
#define STORE GP_SITE(0x7f0000001080, 2, GP_OPERATION_STORE, GP_SPACE_GLOBAL)
#define BASE UINT64_C(0x7f1000000000)

struct access {
    uint64_t site;
    uint64_t warp;
    uint32_t mask;
    uint64_t addresses[LANES]; // 0 for a lane that is not active.
};

struct bench {
    struct ring *ring;
    uint64_t reserved;
    struct ring_reader reader;
    GP_ARRAY(struct gp_run) runs;
};

static int set_up(void **state) {
    struct bench *bench = *state = gp_allocate(1, sizeof *bench);
    bench->ring = gp_allocate(1, sizeof *bench->ring + RING_WORDS * sizeof(uint64_t));
    bench->reader.ring = bench->ring;
    return 0;
}

static int tear_down(void **state) {
    struct bench *bench = *state;
    free(bench->runs.items);
    free(bench->ring);
    free(bench);
    return 0;
}

static void put_word(struct bench *bench, uint64_t word) {
    uint64_t position = bench->reserved++;
    while (position >= __atomic_load_n(&bench->ring->read, __ATOMIC_ACQUIRE) + RING_WORDS) {
        sched_yield();
    }
    __atomic_store_n(&bench->ring->words[position % RING_WORDS],
                     (word & ~RING_LAP_BIT) | (position & RING_WORDS ? 0 : RING_LAP_BIT),
                     __ATOMIC_RELAXED);
}

static void put_regular(struct bench *bench, uint64_t site, uint64_t warp, uint64_t base,
                        int64_t stride) {
    put_word(bench, site);
    put_word(bench, ALL | (uint64_t)stride << 32);
    put_word(bench, warp);
    put_word(bench, base);
}

static void put_listed(struct bench *bench, const struct access *access) {
    put_word(bench, access->site | RECORD_IS_LISTED);
    put_word(bench, access->mask);
    put_word(bench, access->warp);
    put_word(bench, access->addresses[__builtin_ctz(access->mask)]);
    for (int lane = 0; lane < LANES; lane++) {
        if (access->mask >> lane & 1) {
            put_word(bench, access->addresses[lane]);
        }
    }
    while (bench->reserved % RECORD_WORDS) {
        put_word(bench, 0);
    }
}

static void receive(void *context, const struct gp_run *runs, size_t count) {
    struct bench *bench = context;
    assert_in_range(count, 1, RUNS_PER_DELIVERY);
    assert_false(runs[count - 1].continues);
    for (size_t i = 0; i < count; i++) {
        GP_PUSH(bench->runs, runs[i]);
    }
}

// Returns how many accesses there were.
static size_t drain(struct bench *bench) {
    ring_take(&bench->reader);
    size_t count = bench->reader.access_count;
    ring_deliver(&bench->reader, receive, bench);
    return count;
}

static void assert_run(const struct gp_run *run, struct gp_run expected) {
    assert_memory_equal(run, &expected, sizeof expected);
}

static void warps_that_do_alike_become_one_run_whatever_their_order(void **state) {
    struct bench *bench = *state;
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t warp = i * 7 % 1000;
        put_regular(bench, LOAD, warp, BASE - 128 * warp, -4);
        put_regular(bench, STORE, warp, BASE + 256 * warp, 8);
    }
    assert_int_equal(drain(bench), 2000);
    assert_int_equal(bench->runs.count, 2);
    assert_run(&bench->runs.items[0], (struct gp_run){LOAD, 0, BASE, -4, -128, 1000, ALL, 0, 0});
    assert_run(&bench->runs.items[1], (struct gp_run){STORE, 0, BASE, 8, 256, 1000, ALL, 0, 0});
}

static void a_tile_is_a_run_for_each_of_its_rows(void **state) {
    struct bench *bench = *state;
    for (uint64_t warp = 0; warp < 4; warp++) {
        struct access access = {LOAD, warp, ALL, {0}};
        for (uint64_t lane = 0; lane < LANES; lane++) {
            access.addresses[lane] = BASE + (2 * warp + lane / 16) * 4096 + lane % 16 * 4;
        }
        put_listed(bench, &access);
    }
    drain(bench);
    assert_int_equal(bench->runs.count, 2);
    assert_run(&bench->runs.items[0], (struct gp_run){LOAD, 0, BASE, 4, 8192, 4, 0xffff, 0, 1});
    assert_run(&bench->runs.items[1],
               (struct gp_run){LOAD, 0, BASE + 4096, 4, 8192, 4, 0xffff0000, 0, 0});
}

static void an_access_is_not_taken_until_its_last_word_is_written(void **state) {
    struct bench *bench = *state;
    put_listed(bench, &(struct access){LOAD, 0, 0x7, {BASE, BASE + 4, BASE + 64}});
    put_regular(bench, STORE, 1, BASE, 4);
    uint64_t *late = &bench->ring->words[RECORD_WORDS + 2];
    *late ^= RING_LAP_BIT;
    assert_int_equal(drain(bench), 0);
    assert_int_equal(bench->ring->read, 0);
    *late ^= RING_LAP_BIT;
    assert_int_equal(drain(bench), 2);
    assert_int_equal(bench->ring->read, bench->reserved);
}

// Some of these warps share a slot of the reader's.
#define WARPS 300
#define WARP_SPACING (WARP_SLOTS / 4)
#define ACCESSES (5 * RING_WORDS / 2 / (RECORD_WORDS + LANES / 2))

static struct access next_access(uint64_t *seed, uint64_t warp) {
    struct access access = {LOAD, warp, (uint32_t)next_random_bits(seed) | 1U << warp % LANES, {0}};
    uint64_t spread = next_random_bits(seed) % 2 ? 16 : BASE;
    for (int lane = 0; lane < LANES; lane++) {
        access.addresses[lane] =
            access.mask >> lane & 1 ? BASE + next_random_bits(seed) % spread : 0;
    }
    return access;
}

static void *produce(void *bench) {
    uint64_t seeds[WARPS];
    for (size_t i = 0; i < WARPS; i++) {
        seeds[i] = i + 1;
    }
    uint64_t order = 1;
    for (size_t i = 0; i < ACCESSES; i++) {
        size_t which = next_random_bits(&order) % WARPS;
        struct access access = next_access(&seeds[which], which * WARP_SPACING);
        put_listed(bench, &access);
    }
    return NULL;
}

// Compares each access of the runs with the next that its warp's seed gives.
static void check_runs(struct bench *bench, uint64_t *seeds) {
    uint64_t addresses[LANES] = {0};
    for (size_t i = 0; i < bench->runs.count; i++) {
        const struct gp_run *run = &bench->runs.items[i];
        for (uint32_t left = run->mask; left; left &= left - 1) {
            int lane = __builtin_ctz(left);
            addresses[lane] = run->address + run->stride * (lane - __builtin_ctz(run->mask));
        }
        if (!run->continues) {
            struct access expected = next_access(&seeds[run->warp / WARP_SPACING], run->warp);
            assert_memory_equal(addresses, expected.addresses, sizeof addresses);
            memset(addresses, 0, sizeof addresses);
        }
    }
    bench->runs.count = 0;
}

static void random_accesses_come_whole_and_in_each_warps_order_over_several_laps(void **state) {
    struct bench *bench = *state;
    uint64_t seeds[WARPS];
    for (size_t i = 0; i < WARPS; i++) {
        seeds[i] = i + 1;
    }
    pthread_t device;
    assert_int_equal(pthread_create(&device, NULL, produce, bench), 0);
    for (size_t count = 0; count < ACCESSES; sched_yield()) {
        count += drain(bench);
        check_runs(bench, seeds);
    }
    pthread_join(device, NULL);
    assert_true(bench->reserved > 2 * RING_WORDS);
    assert_int_equal(bench->ring->read, bench->reserved);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(warps_that_do_alike_become_one_run_whatever_their_order),
        TEST(a_tile_is_a_run_for_each_of_its_rows),
        TEST(an_access_is_not_taken_until_its_last_word_is_written),
        TEST(random_accesses_come_whole_and_in_each_warps_order_over_several_laps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
