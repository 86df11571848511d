// Splits each device's span by what the device was doing, and gives each idle nanosecond a cause.
//
// Work arrives in the order in which it was launched. It is held until nothing still to come can
// start before it, and is then swept in order of time.
#ifndef GPUPERF_EXPLAIN_ACCOUNT_H
#define GPUPERF_EXPLAIN_ACCOUNT_H

#include "gpuperf/map.h"
#include "host/doings.h"
#include "move.h"
#include "scan/coverage.h"

// C(CONSTANT, name in JSON, words)
#define GP_IDLE_CAUSES(C)                                           \
    C(HOST_CODE, "host_code", "The host was late: own code")        \
    C(LAUNCHING, "host_launching", "The host was late: launching")  \
    C(SYNC, "sync", "The queue drained after a sync")               \
    C(ALLOCATION, "allocation", "Allocating or freeing memory")     \
    C(MODULE_LOAD, "module_load", "Loading or compiling code")      \
    C(PAGEABLE_COPY, "pageable_copy", "Copying pageable memory")    \
    C(UNIFIED_MEMORY, "unified_memory", "Faults on unified memory") \
    C(HOST_CALLBACK, "host_callback", "Waiting on a host function") \
    C(STREAM_WAIT, "stream_wait", "Waiting on another stream")      \
    C(LAUNCH_LATENCY, "launch_latency", "Launch latency")           \
    C(PROFILER, "profiler", "The profiler itself (estimate)")       \
    C(UNKNOWN, "unknown", "Unknown")

#define GP_IDLE_CONSTANT(CONSTANT, ...) GP_IDLE_##CONSTANT,
enum gp_idle_cause {
    GP_IDLE_CAUSES(GP_IDLE_CONSTANT) GP_IDLE_CAUSE_COUNT
};

// Where several apply at once, the first counts.
enum gp_part {
    GP_PART_COMPUTE,
    GP_PART_COMMUNICATION,
    GP_PART_COPY,
    GP_PART_IDLE,
    GP_PART_COUNT,
};

struct gp_split {
    int64_t span_ns;
    int64_t part_ns[GP_PART_COUNT];
    int64_t idle_ns[GP_IDLE_CAUSE_COUNT];
    int64_t spare_ns; // The part of compute that a lone kernel left unused, or spent in faults.
};

// A call, by its site where it has one, and otherwise by its name.
struct gp_place {
    int64_t site;
    int64_t call_name;
};

static inline struct gp_place gp_place_of(const struct gp_move *move) {
    return (struct gp_place){move->site, move->call.name == GP_NONE ? GP_NULL : move->call.name};
}

// Equal for places that are the same to a user. Its magnitude is far below 2^56.
static inline int64_t gp_place_key(struct gp_place place) {
    return place.site != GP_NULL ? place.site : -3 - GP_MAX(place.call_name, GP_NONE);
}

// A stretch of a thread's time.
struct gp_stretch {
    int64_t thread;
    int64_t from_ns;
    int64_t to_ns;
};

struct gp_culprit {
    enum gp_idle_cause cause;
    struct gp_place place;
    int64_t idle_ns;
    struct gp_stretch longest; // For the host's own code: the longest that it ran.
};

// The latest moves of one process.
struct gp_history;

struct gp_history *gp_history_create(void);
void gp_history_free(struct gp_history *history);
// Returns the move's number. One that continues a call has that call's.
int64_t gp_history_add(struct gp_history *history, const struct gp_move *move);

struct gp_held_work {
    int64_t start_ns;
    int64_t end_ns;
    int64_t issued_ns;
    int64_t ready_ns;
    struct gp_history *history;
    int64_t move;
    int64_t *exposed_ns; // Gains the time for which the work was all that the device did. Or NULL.
    float fill;
    uint8_t part;
    uint8_t obstacle;
    bool is_host_late;
    bool is_steady;
};

struct gp_account {
    int64_t device;
    const gp_spans *gaps; // When it was not recorded.
    bool has_work;
    int64_t unrecorded_ns; // Between its first work and its last, and yet no part of its span.
    struct gp_split whole;
    struct gp_split steady;               // Without start-up.
    GP_ARRAY(struct gp_culprit) culprits; // Of idle time after start-up.
    struct gp_delays delays;              // Likewise: when the host was to blame.
    gp_doings doings;                     // What it did then, if the CPU was sampled.

    struct gp_map culprit_positions;
    GP_ARRAY(struct gp_held_work) held;
    size_t held_at_last_sweep;
    int64_t now_ns;
    bool is_steady;
    struct gp_held_work last_to_end[GP_PART_IDLE];
    int64_t shared_until_ns; // Until when two kernels are running.
};

void gp_account_hold(struct gp_account *account, const struct gp_move *move,
                     struct gp_history *history, int64_t number, int64_t *exposed_ns);
// No work will be held that starts before the horizon. INT64_MAX closes the account.
void gp_account_sweep(struct gp_account *account, int64_t horizon_ns);
void gp_account_free(struct gp_account *account);

// Gives causes to the idle time before the work, which is NULL if it is not known what came next.
void gp_blame(struct gp_account *account, const struct gp_held_work *work, int64_t idle_ns);

#endif
