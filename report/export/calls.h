// Remembers where the latest calls were drawn, and the ranges that were open around each, for when
// their GPU work comes up. A join would not do: an arrow must start from a slice that is in the
// file, on the lane that it was given.
#ifndef GPUPERF_EXPORT_CALLS_H
#define GPUPERF_EXPORT_CALLS_H

#include "export/timeline.h"
#include "gpuperf/map.h"

// A launch blocks once about a thousand are queued, so work is seldom far behind its call.
#define GP_REMEMBERED_CALLS (1 << 19)
#define GP_DEEPEST_SCOPE 32

// An open range and those around it. Scopes never change, and are shared by counting references.
struct gp_scope {
    struct gp_scope *outer;
    int64_t serial; // Of the range, which several scopes may stand for.
    int64_t name;
    int64_t end_ns;
    int64_t earliest_end_ns; // Of it and those around it.
    int32_t depth;           // 1 for the outermost.
    int32_t references;
};

// Each takes NULL, the scope with no range open.
struct gp_scope *gp_scope_retain(struct gp_scope *scope);
void gp_scope_release(struct gp_scope *scope);

struct gp_drawn_call {
    int64_t correlation;
    int64_t start_ns; // GP_NULL if it has no extent for an arrow to start from.
    struct gp_scope *scope;
    int64_t thread;
    struct gp_track track;
    uint32_t process;
    uint32_t older; // How many calls back the previous one of its bucket is, or 0.
};

struct gp_calls;

struct gp_calls *gp_calls_create(const struct gp_trace *trace);
void gp_calls_free(struct gp_calls *calls);

// Ranges and calls are added in time order.
void gp_calls_open_range(struct gp_calls *calls, const struct gp_range_row *range);
void gp_calls_add(struct gp_calls *calls, const struct gp_event *call, struct gp_track track);
// Or NULL.
const struct gp_drawn_call *gp_calls_find(const struct gp_calls *calls, int64_t process,
                                          int64_t correlation);

#endif
