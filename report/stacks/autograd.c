// backward() shows itself by the kernel that fills the loss's gradient with ones. Its thread then
// waits, so the pass is over by that thread's next call.
#include "autograd.h"

#include "gpuperf/map.h"
#include "scan/memos.h"

#define ENTRY_FILE "/torch/autograd/__init__.py"

struct role {
    int64_t entry; // The part of the stack down to the user's backward() or grad(), or GP_NULL.
    bool has_user;
    bool has_engine;
};

struct pass {
    struct gp_window span;
    int64_t stack;
};

// A thread that starts backward passes.
struct starter {
    int64_t process;
    GP_ARRAY(struct pass) passes; // In order of time.
};

struct autograd {
    struct role *roles; // For each stack.
    GP_ARRAY(struct starter) starters;
    struct gp_map by_thread;
};

static bool is_entry(const struct gp_trace *trace, const struct gp_frame_row *frame) {
    const char *file = gp_trace_text(trace, frame->file);
    const char *function = gp_trace_text(trace, frame->function);
    return file && function && strstr(file, ENTRY_FILE) &&
           (strcmp(function, "backward") == 0 || strcmp(function, "grad") == 0);
}

static bool is_engine(const struct gp_trace *trace, const struct gp_frame_row *frame) {
    const char *function = gp_trace_text(trace, frame->function);
    return function && strstr(function, "thread_main") && strstr(function, "autograd");
}

static bool lacks_its_caller(const struct role *role) {
    return role->has_engine && !role->has_user;
}

// Returns whether any stack lacks its caller.
static bool find_roles(struct autograd *autograd, const struct gp_trace *trace) {
    int64_t count = (int64_t)gp_trace_count(trace, GP_STACK);
    autograd->roles = gp_allocate(count + 1, sizeof *autograd->roles);
    bool is_needed = false;
    for (int64_t id = 0; id < count; id++) {
        const struct gp_stack_row *stack = GP_GET(trace, stack, id);
        const struct gp_frame_row *frame = GP_GET(trace, frame, stack->frame);
        struct role role = stack->parent >= 0 && stack->parent < id
                               ? autograd->roles[stack->parent]
                               : (struct role){.entry = GP_NULL};
        role.entry = role.has_user && is_entry(trace, frame) ? id : role.entry;
        role.has_user |= frame->is_user == 1;
        role.has_engine = role.has_engine || (!role.has_user && is_engine(trace, frame));
        is_needed |= lacks_its_caller(&role);
        autograd->roles[id] = role;
    }
    return is_needed;
}

// The last pass that starts before the moment, or NULL.
static struct pass *pass_before(const struct starter *starter, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = starter->passes.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (starter->passes.items[middle].span.from_ns < time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? &starter->passes.items[low - 1] : NULL;
}

struct call {
    int64_t process;
    int64_t thread;
    int64_t start_ns;
    int64_t stack;
};

static void begin_pass(struct autograd *autograd, struct call call) {
    int64_t entry = autograd->roles[call.stack].entry;
    if (entry == GP_NULL) {
        return;
    }
    size_t at = *gp_map_at(&autograd->by_thread, call.thread, (int64_t)autograd->starters.count);
    if (at == autograd->starters.count) {
        GP_PUSH(autograd->starters, (struct starter){.process = call.process});
    }
    GP_PUSH(autograd->starters.items[at].passes, (struct pass){{call.start_ns, INT64_MAX}, entry});
}

static void end_pass(struct autograd *autograd, struct call call) {
    int64_t at = gp_map_get(&autograd->by_thread, call.thread, -1);
    struct pass *pass = at < 0 ? NULL : pass_before(&autograd->starters.items[at], call.start_ns);
    if (pass) {
        pass->span.to_ns = GP_MIN(pass->span.to_ns, call.start_ns);
    }
}

static void visit_calls(struct autograd *autograd, const struct gp_trace *trace,
                        void (*visit)(struct autograd *autograd, struct call call)) {
    struct gp_cache *cache = gp_cache_create(trace, 1);
    struct gp_chunks all = gp_trace_chunks(trace, GP_API);
    for (const struct gp_chunk *chunk = all.items; chunk < all.items + all.count; chunk++) {
        struct gp_batch *calls = gp_cache_batch(cache, chunk);
        if (!calls) {
            continue;
        }
        const int64_t *threads = gp_batch_column(calls, GP_FIELD(api, thread));
        const int64_t *starts = gp_batch_column(calls, GP_FIELD(api, start));
        const int64_t *stacks = gp_batch_column(calls, GP_FIELD(api, stack));
        for (size_t row = 0; row < chunk->rows; row++) {
            if (stacks[row] != GP_NULL && threads[row] != GP_NULL && starts[row] != GP_NULL) {
                visit(autograd,
                      (struct call){chunk->process, threads[row], starts[row], stacks[row]});
            }
        }
    }
    gp_cache_free(cache);
}

static int compare_passes(const void *left, const void *right) {
    const struct pass *a = left;
    const struct pass *b = right;
    return GP_COMPARE(a->span.from_ns, b->span.from_ns);
}

static void *build_autograd(const struct gp_selection *whole) {
    const struct gp_trace *trace = gp_selection_trace(whole);
    struct autograd *autograd = gp_allocate(1, sizeof *autograd);
    if (find_roles(autograd, trace)) {
        visit_calls(autograd, trace, begin_pass);
        for (size_t i = 0; i < autograd->starters.count; i++) {
            struct starter *starter = &autograd->starters.items[i];
            gp_sort(starter->passes.items, starter->passes.count, sizeof(struct pass),
                    compare_passes);
        }
        visit_calls(autograd, trace, end_pass);
    }
    return autograd;
}

static void release_autograd(void *table) {
    struct autograd *autograd = table;
    for (size_t i = 0; i < autograd->starters.count; i++) {
        free(autograd->starters.items[i].passes.items);
    }
    free(autograd->starters.items);
    gp_map_free(&autograd->by_thread);
    free(autograd->roles);
    free(autograd);
}

static int64_t only_waiting_stack(const struct autograd *autograd, int64_t process,
                                  int64_t time_ns) {
    int64_t stack = GP_NULL;
    for (size_t i = 0; i < autograd->starters.count; i++) {
        const struct starter *starter = &autograd->starters.items[i];
        const struct pass *pass =
            starter->process == process ? pass_before(starter, time_ns) : NULL;
        if (pass && time_ns < pass->span.to_ns) {
            if (stack != GP_NULL && stack != pass->stack) {
                return GP_NULL;
            }
            stack = pass->stack;
        }
    }
    return stack;
}

void gp_places_move_to_backward_call(struct gp_places *places, struct gp_view *view,
                                     bool *is_backward) {
    static const struct gp_memo memo = {GP_MEMO_AUTOGRAD, build_autograd, release_autograd};
    const struct autograd *autograd = gp_selection_memo(gp_view_selection(view), &memo);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; autograd->starters.count && i < rows.count; i++) {
        size_t row = rows.items[i];
        if (places->stacks[row] == GP_NULL ||
            !lacks_its_caller(&autograd->roles[places->stacks[row]])) {
            continue;
        }
        int64_t stack =
            only_waiting_stack(autograd, gp_view_chunk(view)->process, places->times[row]);
        if (stack != GP_NULL) {
            places->stacks[row] = stack;
            is_backward[row] = true;
        }
    }
}
