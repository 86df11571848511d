// A ring of calls with hash chains through it: a call is forgotten by being overwritten.
#include "export/calls.h"

struct gp_calls {
    struct gp_drawn_call *ring;
    uint64_t *newest; // For each bucket, the number of its latest call, counting from 1.
    uint64_t count;
    struct gp_scope **scopes; // What is open on each thread.
    size_t thread_count;
    int64_t range_count;
};

struct gp_scope *gp_scope_retain(struct gp_scope *scope) {
    if (scope) {
        scope->references++;
    }
    return scope;
}

void gp_scope_release(struct gp_scope *scope) {
    while (scope && --scope->references == 0) {
        struct gp_scope *outer = scope->outer;
        free(scope);
        scope = outer;
    }
}

// Takes over the caller's reference to `outer`.
static struct gp_scope *enter(struct gp_scope *outer, int64_t serial, int64_t name,
                              int64_t end_ns) {
    struct gp_scope *scope = gp_resize(NULL, 1, sizeof *scope);
    *scope = (struct gp_scope){
        .outer = outer,
        .serial = serial,
        .name = name,
        .end_ns = end_ns,
        .earliest_end_ns = outer ? GP_MIN(end_ns, outer->earliest_end_ns) : end_ns,
        .depth = outer ? outer->depth + 1 : 1,
        .references = 1,
    };
    return scope;
}

// Ranges of different domains need not end in order, so one may leave from the middle.
static struct gp_scope *without_ended(struct gp_scope *scope, int64_t now_ns) {
    if (!scope || scope->earliest_end_ns > now_ns) {
        return gp_scope_retain(scope);
    }
    struct gp_scope *outer = without_ended(scope->outer, now_ns);
    return scope->end_ns > now_ns ? enter(outer, scope->serial, scope->name, scope->end_ns) : outer;
}

static struct gp_scope *scope_at(struct gp_calls *calls, int64_t thread, int64_t now_ns) {
    struct gp_scope *before = calls->scopes[thread];
    calls->scopes[thread] = without_ended(before, now_ns);
    gp_scope_release(before);
    return calls->scopes[thread];
}

void gp_calls_open_range(struct gp_calls *calls, const struct gp_range_row *range) {
    if (range->thread == GP_NULL || range->duration == GP_NULL) {
        return;
    }
    struct gp_scope *outer = scope_at(calls, range->thread, range->start);
    if (!outer || outer->depth < GP_DEEPEST_SCOPE) {
        calls->scopes[range->thread] =
            enter(outer, calls->range_count++, range->name, range->start + range->duration);
    }
}

// Consecutive ids fall in consecutive buckets, which is kind to the cache.
static size_t bucket_of(int64_t process, int64_t correlation) {
    uint64_t id = correlation;
    return (id + (id / GP_REMEMBERED_CALLS + process) * 324011) % GP_REMEMBERED_CALLS;
}

static bool is_remembered(const struct gp_calls *calls, uint64_t number) {
    return number > 0 && calls->count - number < GP_REMEMBERED_CALLS;
}

void gp_calls_add(struct gp_calls *calls, const struct gp_event *call, struct gp_track track) {
    const struct gp_api_row *row = (const struct gp_api_row *)call->fields;
    if (row->correlation == GP_NULL) {
        return;
    }
    uint64_t number = ++calls->count;
    uint64_t *newest = &calls->newest[bucket_of(call->process, row->correlation)];
    struct gp_drawn_call *slot = &calls->ring[number % GP_REMEMBERED_CALLS];
    gp_scope_release(slot->scope);
    *slot = (struct gp_drawn_call){
        .correlation = row->correlation,
        .start_ns = row->duration > 0 ? row->start : GP_NULL,
        .scope = row->thread == GP_NULL ? NULL : scope_at(calls, row->thread, row->start),
        .thread = row->thread,
        .track = track,
        .process = (uint32_t)call->process,
        .older = is_remembered(calls, *newest) ? (uint32_t)(number - *newest) : 0,
    };
    gp_scope_retain(slot->scope);
    *newest = number;
}

const struct gp_drawn_call *gp_calls_find(const struct gp_calls *calls, int64_t process,
                                          int64_t correlation) {
    uint64_t number = calls->newest[bucket_of(process, correlation)];
    while (is_remembered(calls, number)) {
        const struct gp_drawn_call *call = &calls->ring[number % GP_REMEMBERED_CALLS];
        if (call->correlation == correlation && call->process == process) {
            return call;
        }
        number = call->older ? number - call->older : 0;
    }
    return NULL;
}

struct gp_calls *gp_calls_create(const struct gp_trace *trace) {
    struct gp_calls *calls = gp_allocate(1, sizeof *calls);
    calls->ring = gp_allocate(GP_REMEMBERED_CALLS, sizeof *calls->ring);
    calls->newest = gp_allocate(GP_REMEMBERED_CALLS, sizeof *calls->newest);
    calls->thread_count = gp_trace_count(trace, GP_THREAD);
    calls->scopes = gp_allocate(calls->thread_count + 1, sizeof *calls->scopes);
    return calls;
}

void gp_calls_free(struct gp_calls *calls) {
    for (size_t i = 0; i < GP_MIN(calls->count + 1, GP_REMEMBERED_CALLS); i++) {
        gp_scope_release(calls->ring[i].scope);
    }
    for (size_t i = 0; i < calls->thread_count; i++) {
        gp_scope_release(calls->scopes[i]);
    }
    free(calls->ring);
    free(calls->newest);
    free(calls->scopes);
    free(calls);
}
