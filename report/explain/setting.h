// What the model needs to know of a trace before it follows any process: what each call does, what
// tracing cost, and how fast the hardware can copy.
#ifndef GPUPERF_EXPLAIN_SETTING_H
#define GPUPERF_EXPLAIN_SETTING_H

#include "gpuperf/clock.h"
#include "gpuperf/memory.h"
#include "gpuperf/selection.h"
#include "scan/coverage.h"
#include "stalls.h"

enum gp_action {
    GP_OTHER_CALL, // Such as a getter. Unless it caused work, it counts as the host's own code.
    GP_LAUNCHES,
    GP_LAUNCHES_GRAPH,
    GP_COPIES,
    GP_SETS,
    GP_ENQUEUES_CALLBACK,
    GP_AWAITS_DEVICE,
    GP_AWAITS_STREAM,
    GP_AWAITS_EVENT,
    GP_MARKS_STREAM, // Records an event.
    GP_JOINS_STREAM, // Makes a stream wait for an event.
    GP_ALLOCATES,
    GP_FREES,
    GP_LOADS_CODE,
    GP_NO_CALL, // Work whose call is not in the trace.
};

#define GP_ACTION(action) (1U << (action))
#define GP_ANY_SYNC \
    (GP_ACTION(GP_AWAITS_DEVICE) | GP_ACTION(GP_AWAITS_STREAM) | GP_ACTION(GP_AWAITS_EVENT))

#define GP_ONLY_ORDERS (GP_ACTION(GP_MARKS_STREAM) | GP_ACTION(GP_JOINS_STREAM))

// What a text means if it names a call or a kernel.
struct gp_meaning {
    uint8_t action;
    bool is_async;
    bool is_communication;
};

// Of a launch. Each is 0 if it is not known.
struct gp_size {
    int64_t blocks;
    int64_t threads; // In a block.
};

struct gp_tracing_cost {
    int64_t call_ns;      // What it added to each call.
    int64_t most_percent; // Of a call, or of the gap before it, that it can be.
};

struct gp_process_setting {
    struct gp_tracing_cost tracing;
    int64_t dispatch_ns; // Longer than this between calls is more than a framework's dispatch.
    int64_t steady_id;   // The first correlation id after start-up.
    struct gp_stalls stalls;
    const gp_spans *gaps; // When it was not recorded.
};

struct gp_setting {
    const struct gp_trace *trace;
    const struct gp_selection *selection;
    // Calls explain the work that is selected, whether or not they are selected themselves.
    struct gp_selection *everything;
    struct gp_meaning *meanings;          // By text.
    struct gp_size *sizes;                // By shape.
    struct gp_process_setting *processes; // By process.
    bool has_stacks;
    bool has_sites;
};

void gp_setting_open(struct gp_setting *setting, const struct gp_selection *selection);
void gp_setting_close(struct gp_setting *setting);

// Bytes a nanosecond between pinned memory and the device, going by the link of its generation.
double gp_link_rate(const struct gp_trace *trace, int64_t device);

bool gp_runs_python(const struct gp_trace *trace, int64_t process);
struct gp_tracing_cost gp_estimate_tracing(const struct gp_setting *setting, int64_t process);

// The first correlation id after the process's start-up: see startup.c.
int64_t gp_find_steady_id(const struct gp_setting *setting, int64_t process);

#endif
