// Reads keys off a row's stack and thread.
#include "symbols.h"

#include "gpuperf/host.h"
#include "scan/filter.h"
#include "scan/memos.h"
#include "stacks/frames.h"

gp_kind_set gp_subject_kinds(const struct gp_selection *selection) {
    if (!selection || selection->subject == GP_SUBJECT_OFF_CPU) {
        return selection ? GP_KIND_BIT(GP_SWITCH) : GP_GPU_KINDS;
    }
    if (!(selection->kinds & ~GP_KIND_BIT(GP_SWITCH)) && selection->kinds) {
        return GP_KIND_BIT(GP_SWITCH);
    }
    bool has_gpu_work = false;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        has_gpu_work |= (GP_GPU_KINDS & selection->kinds & GP_KIND_BIT(kind)) &&
                        gp_trace_count(selection->trace, kind);
    }
    bool has_samples =
        (selection->kinds & GP_KIND_BIT(GP_SAMPLE)) && gp_trace_count(selection->trace, GP_SAMPLE);
    return selection->subject == GP_SUBJECT_CPU || (has_samples && !has_gpu_work)
               ? GP_KIND_BIT(GP_SAMPLE)
               : GP_GPU_KINDS;
}

const char *gp_subject_noun(gp_kind_set kinds, bool is_plural) {
    if (kinds == GP_KIND_BIT(GP_SAMPLE)) {
        return is_plural ? "CPU samples" : "CPU sample";
    }
    if (kinds == GP_KIND_BIT(GP_SWITCH)) {
        return is_plural ? "switches" : "switch";
    }
    return is_plural ? "GPU operations" : "GPU operation";
}

const int64_t *gp_view_own_stacks(struct gp_view *view) {
    bool is_sample = gp_view_chunk(view)->kind == GP_SAMPLE;
    return gp_batch_column(gp_view_batch(view),
                           is_sample ? GP_FIELD(sample, stack) : GP_FIELD(switch, stack));
}

static int64_t key_of_frame(const struct gp_key *key, const struct gp_frame_row *frame) {
    if (key->values == gp_symbol_values) {
        return frame->function;
    }
    return frame->module != GP_NULL ? frame->module : frame->file;
}

static const int64_t *innermost(const struct gp_key *key, struct gp_view *view, int64_t *scratch) {
    const struct gp_trace *trace = gp_view_trace(view);
    const int64_t *stacks = gp_view_own_stacks(view);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; i < rows.count; i++) {
        int64_t frame = GP_GET(trace, stack, stacks[rows.items[i]])->frame;
        scratch[rows.items[i]] = key_of_frame(key, GP_GET(trace, frame, frame));
    }
    return scratch;
}

const int64_t *gp_symbol_values(const struct gp_key *key, struct gp_view *view, int64_t *scratch) {
    return innermost(key, view, scratch);
}

const int64_t *gp_file_values(const struct gp_key *key, struct gp_view *view, int64_t *scratch) {
    return innermost(key, view, scratch);
}

const int64_t *gp_system_call_values(const struct gp_key *key, struct gp_view *view,
                                     int64_t *scratch) {
    (void)key, (void)scratch;
    return gp_batch_column(gp_view_batch(view), GP_FIELD(switch, system_call));
}

struct gp_label gp_label_file(const struct gp_trace *trace, int64_t value) {
    return (struct gp_label){gp_format("%s", gp_base_name(gp_trace_text(trace, value))), GP_NULL,
                             NULL};
}

// "worker" of "worker-12". A name that is all digits stays whole.
static size_t stem_size(const char *name) {
    size_t size = strlen(name);
    while (size && name[size - 1] >= '0' && name[size - 1] <= '9') {
        size--;
    }
    while (size && name[size] && strchr(" -_#:/.", name[size - 1])) {
        size--;
    }
    return size ? size : strlen(name);
}

// For each thread, the first whose name has the same stem.
static void *build_pools(const struct gp_selection *whole) {
    size_t count = gp_trace_count(whole->trace, GP_THREAD);
    int64_t *pools = gp_allocate(count + 1, sizeof *pools);
    struct gp_interner stems = {0};
    struct gp_map firsts = {0};
    for (int64_t id = 0; id < (int64_t)count; id++) {
        const char *name = gp_trace_text(whole->trace, GP_GET(whole->trace, thread, id)->name);
        pools[id] =
            name ? *gp_map_at(&firsts, gp_intern(&stems, name, stem_size(name)), id) : GP_NULL;
    }
    gp_interner_free(&stems);
    gp_map_free(&firsts);
    return pools;
}

const int64_t *gp_pool_values(const struct gp_key *key, struct gp_view *view, int64_t *scratch) {
    static const struct gp_memo memo = {GP_MEMO_POOLS, build_pools, free};
    (void)key;
    const int64_t *pools = gp_selection_memo(gp_view_selection(view), &memo);
    const int64_t *threads = gp_view_thread(view);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; i < rows.count; i++) {
        int64_t thread = threads[rows.items[i]];
        scratch[rows.items[i]] = thread == GP_NULL ? GP_NULL : pools[thread];
    }
    return scratch;
}

struct gp_label gp_label_pool(const struct gp_trace *trace, int64_t value) {
    const char *name = gp_trace_text(trace, GP_GET(trace, thread, value)->name);
    return (struct gp_label){gp_format("%.*s", (int)stem_size(name), name), GP_NULL, NULL};
}

bool gp_is_by_frame(const struct gp_plan *plan) {
    bool is_by_frame = true;
    for (size_t i = 0; i < plan->key_count; i++) {
        is_by_frame &=
            plan->keys[i]->values == gp_symbol_values || plan->keys[i]->values == gp_file_values;
    }
    return is_by_frame;
}

// A function that recurs counts once. `visits` holds the last stack that each group was met in.
static void add_to_callers(const struct gp_tally *tally, int64_t innermost_stack, int64_t ns,
                           struct gp_map *visits) {
    const struct gp_trace *trace = gp_view_trace(tally->view);
    struct gp_groups *groups = tally->groups;
    int64_t cut = gp_trace_find_text(trace, GP_CUT_FRAME);
    int64_t id = innermost_stack;
    do {
        const struct gp_stack_row *stack = GP_GET(trace, stack, id);
        const struct gp_frame_row *frame = GP_GET(trace, frame, stack->frame);
        if (frame->function == cut) {
            return;
        }
        int64_t values[GP_MOST_KEYS];
        for (size_t i = 0; i < groups->plan.key_count; i++) {
            values[i] = key_of_frame(groups->plan.keys[i], frame);
        }
        size_t position = gp_groups_find(groups, values);
        int64_t *visit = gp_map_at(visits, (int64_t)position, -1);
        if (*visit != innermost_stack) {
            *visit = innermost_stack;
            gp_sum_add(
                &gp_group_at(groups, position)->sums[groups->sum_positions[GP_SUM_INCLUSIVE]], ns);
        }
        id = stack->parent < id ? stack->parent : GP_NULL;
    } while (id != GP_NULL);
}

void gp_tally_callers(const struct gp_tally *tally) {
    const int64_t *stacks = gp_view_own_stacks(tally->view);
    const int64_t *durations = gp_batch_role(gp_view_batch(tally->view), GP_ROLE_DURATION);
    struct gp_map times = {0};
    for (size_t i = 0; i < tally->rows.count; i++) {
        int64_t *ns = gp_map_at(&times, stacks[tally->rows.items[i]], 0);
        *ns = gp_add_capped(*ns, GP_MAX(durations[tally->rows.items[i]], 0));
    }
    struct gp_map visits = {0};
    for (size_t i = 0; i < times.capacity; i++) {
        if (times.slots[i].used) {
            add_to_callers(tally, times.slots[i].key, times.slots[i].value, &visits);
        }
    }
    gp_map_free(&visits);
    gp_map_free(&times);
}
