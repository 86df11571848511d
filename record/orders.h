// How the recorder steers a collector, through their shared memory: it posts an order and rings the
// doorbell, and the collector says what state it has reached, and for which order.
#ifndef GPUPERF_RECORD_ORDERS_H
#define GPUPERF_RECORD_ORDERS_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gpuperf/clock.h"

#define GP_NEVER INT64_MAX
#define GP_TRIGGER_NAME_SIZE 256

enum gp_cause {
    GP_BY_START,
    GP_BY_TIME,
    GP_BY_CTL,
    GP_BY_SAMPLE,
    // From here on, the program's own code opens and closes the windows.
    GP_BY_STEP,
    GP_BY_RANGE,
    GP_BY_PROFILER,
    GP_CAUSE_COUNT,
};

// Each cycle lets `skip` steps pass, warms up, and records. A count of 0 has no limit.
struct gp_trigger_plan {
    char name[GP_TRIGGER_NAME_SIZE];
    int64_t first_skip; // For the first cycle.
    int64_t skip;
    int64_t warmup_steps;
    int64_t steps;
    int64_t repeat;
};

// Times, so that every process acts at the same moment, however busy the recorder is. With a
// trigger, the span from `open_ns` to `close_ns` is when that is armed.
struct gp_order {
    int64_t attach_ns;
    int64_t open_ns;
    int64_t close_ns;
    int64_t detach_ns;
    enum gp_cause cause;
    struct gp_trigger_plan trigger;
};

enum gp_collector_state {
    GP_STATE_UNSTEERED, // It has no thread yet, and so no CUDA; it obeys before it next records.
    GP_STATE_DORMANT,
    GP_STATE_ARMED,
    GP_STATE_WARMING,
    GP_STATE_RECORDING,
    GP_STATE_FINISHING, // The window has closed, and its GPU work is still running.
    GP_STATE_ATTACHED,  // Nothing is recorded, but CUPTI cannot be detached.
    GP_STATE_DETACHING, // It will detach when the program next waits for the GPU.
    GP_STATE_COUNT,
};

struct gp_order_box {
    _Atomic uint32_t doorbell; // A futex, on which the collector's thread sleeps.
    _Atomic uint32_t serial;   // 0 before the first order, and odd while one is being written.
    struct gp_order order;
    _Atomic uint32_t obeyed_serial; // Stored after `state`.
    _Atomic uint32_t state;
};

// Safe in a signal handler.
static inline void gp_ring(_Atomic uint32_t *bell) {
    atomic_fetch_add(bell, 1);
    syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

// Returns once the bell's count differs from `heard`, or at the deadline, or for no reason.
static inline void gp_await_ring(_Atomic uint32_t *bell, uint32_t heard, int64_t deadline_ns) {
    struct timespec deadline = gp_timespec(deadline_ns);
    syscall(SYS_futex, bell, FUTEX_WAIT_BITSET, heard, &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}

// `serial` is even.
static inline void gp_post_order(struct gp_order_box *box, const struct gp_order *order,
                                 uint32_t serial) {
    atomic_exchange(&box->serial, serial - 1);
    box->order = *order;
    atomic_store(&box->serial, serial);
    gp_ring(&box->doorbell);
}

// Says if there was a whole order other than the one numbered `*serial`.
static inline bool gp_take_order(struct gp_order_box *box, struct gp_order *order,
                                 uint32_t *serial) {
    uint32_t posted = atomic_load(&box->serial);
    if (posted == *serial || posted % 2) {
        return false;
    }
    struct gp_order copy = box->order;
    if (atomic_fetch_add(&box->serial, 0) != posted) {
        return false;
    }
    *order = copy;
    *serial = posted;
    return true;
}

#endif
