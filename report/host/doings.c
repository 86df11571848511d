// Lays each thread's switches and samples over its delays. Switches say exactly how long it was off
// the CPU; samples share out the rest.
#include "doings.h"

#include "gpuperf/host.h"
#include "stacks/sites.h"
#include "symbols.h"

#define MOST_DELAYS (1 << 21)

static void drop_shortest(struct gp_delays *delays) {
    delays->shortest_ns = 2 * delays->shortest_ns + 1000;
    size_t kept = 0;
    for (size_t i = 0; i < delays->all.count; i++) {
        struct gp_delay delay = delays->all.items[i];
        delays->all.items[kept] = delay;
        kept += delay.to_ns - delay.from_ns > delays->shortest_ns;
    }
    delays->all.count = kept;
}

void gp_delays_add(struct gp_delays *delays, struct gp_delay delay) {
    if (delays->is_wanted && delay.thread >= 0 &&
        delay.to_ns - delay.from_ns > delays->shortest_ns) {
        GP_PUSH(delays->all, delay);
    }
    while (delays->all.count >= MOST_DELAYS) {
        drop_shortest(delays);
    }
}

static int compare_delays(const void *left, const void *right) {
    const struct gp_delay *a = left;
    const struct gp_delay *b = right;
    return a->thread != b->thread ? GP_COMPARE(a->thread, b->thread)
                                  : GP_COMPARE(a->to_ns, b->to_ns);
}

// One stretch of a thread's time can be blamed for two gaps, but it passed only once.
static void put_in_order(struct gp_delays *delays) {
    struct gp_delay *all = delays->all.items;
    gp_sort(all, delays->all.count, sizeof *all, compare_delays);
    for (size_t i = 1; i < delays->all.count; i++) {
        if (all[i].thread == all[i - 1].thread) {
            all[i].from_ns = GP_MAX(all[i].from_ns, all[i - 1].to_ns);
        }
    }
}

// The position of the thread's first delay that ends after the moment, if it has one.
static size_t first_after(const struct gp_delays *delays, int64_t thread, int64_t time_ns) {
    struct gp_delay sought = {.thread = thread, .to_ns = time_ns};
    size_t low = 0;
    for (size_t high = delays->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_delays(&delays->all.items[middle], &sought) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct tally {
    struct gp_interner keys;
    gp_doings doings;
};

static void add_doing(struct tally *tally, struct gp_doing doing) {
    size_t position = gp_intern(&tally->keys, &doing, offsetof(struct gp_doing, ns));
    if (position == tally->doings.count) {
        GP_PUSH(tally->doings, doing);
    } else {
        tally->doings.items[position].ns =
            gp_add_capped(tally->doings.items[position].ns, doing.ns);
    }
}

static bool is_in_data_loader(const struct gp_trace *trace, int64_t id) {
    static const char *const loaders[] = {"/torch/utils/data/", "/torchdata/", "/nvidia/dali/",
                                          "/tensorflow/python/data/", "/grain/"};
    while (id != GP_NULL) {
        const struct gp_stack_row *stack = GP_GET(trace, stack, id);
        const char *file = gp_trace_text(trace, GP_GET(trace, frame, stack->frame)->file);
        for (size_t i = 0; file && i < GP_COUNT_OF(loaders); i++) {
            if (strstr(file, loaders[i])) {
                return true;
            }
        }
        id = stack->parent < id ? stack->parent : GP_NULL;
    }
    return false;
}

static enum gp_thread_state state_in_call(const char *call) {
    static const struct {
        const char *part;
        enum gp_thread_state state;
    } calls[] = {
        {"futex", GP_THREAD_LOCK},        {"sem", GP_THREAD_LOCK},
        {"flock", GP_THREAD_LOCK},        {"sleep", GP_THREAD_ASLEEP},
        {"read", GP_THREAD_INPUT_OUTPUT}, {"write", GP_THREAD_INPUT_OUTPUT},
        {"poll", GP_THREAD_INPUT_OUTPUT}, {"select", GP_THREAD_INPUT_OUTPUT},
        {"recv", GP_THREAD_INPUT_OUTPUT}, {"send", GP_THREAD_INPUT_OUTPUT},
        {"sync", GP_THREAD_INPUT_OUTPUT}, {"open", GP_THREAD_INPUT_OUTPUT},
    };
    for (size_t i = 0; call && i < GP_COUNT_OF(calls); i++) {
        if (strstr(call, calls[i].part)) {
            return calls[i].state;
        }
    }
    return GP_THREAD_BLOCKED;
}

static struct gp_doing doing_of_switch(const struct gp_trace *trace,
                                       const struct gp_switch_row *row) {
    if (row->name == gp_trace_find_text(trace, GP_PREEMPTED)) {
        return (struct gp_doing){GP_THREAD_STARVED, .detail = GP_NULL};
    }
    enum gp_thread_state state = is_in_data_loader(trace, row->stack)
                                     ? GP_THREAD_DATA_LOADER
                                     : state_in_call(gp_trace_text(trace, row->system_call));
    return (struct gp_doing){state, .detail = row->system_call};
}

// The innermost function with a name, or else the innermost frame's library.
static struct gp_doing doing_of_sample(const struct gp_trace *trace, int64_t id) {
    const struct gp_stack_row *stack = GP_GET(trace, stack, id);
    const struct gp_frame_row *frame = GP_GET(trace, frame, stack->frame);
    if (frame->function == gp_trace_find_text(trace, GP_KERNEL_FRAME) && stack->parent != GP_NULL) {
        frame = GP_GET(trace, frame, GP_GET(trace, stack, stack->parent)->frame);
    }
    return (struct gp_doing){
        GP_THREAD_RUNNING, .detail = frame->function == GP_NULL ? frame->module : frame->function};
}

struct job {
    const struct gp_delays *delays;
    struct tally tally;
};

struct worker {
    struct tally tally;
    int64_t scratch[GP_CHUNK_ROWS];
};

static struct gp_doing doing_of_row(struct gp_view *view, size_t row) {
    if (gp_view_chunk(view)->kind == GP_SAMPLE) {
        return doing_of_sample(gp_view_trace(view), gp_view_own_stacks(view)[row]);
    }
    struct gp_switch_row whole;
    gp_batch_row(gp_view_batch(view), row, &whole);
    return doing_of_switch(gp_view_trace(view), &whole);
}

static void visit(const void *context, void *state, struct gp_view *view) {
    const struct gp_delays *delays = ((const struct job *)context)->delays;
    struct worker *worker = state;
    bool is_sample = gp_view_chunk(view)->kind == GP_SAMPLE;
    const int64_t *threads = gp_view_thread(view);
    const int64_t *starts = gp_batch_role(gp_view_batch(view), GP_ROLE_START);
    const int64_t *durations = gp_batch_role(gp_view_batch(view), GP_ROLE_DURATION);
    const int64_t *sites = gp_view_sites(view, worker->scratch);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.items[i];
        if (starts[row] == GP_NULL || durations[row] <= 0) {
            continue;
        }
        int64_t end_ns = starts[row] + (is_sample ? 1 : durations[row]);
        for (size_t at = first_after(delays, threads[row], starts[row]); at < delays->all.count;
             at++) {
            const struct gp_delay *delay = &delays->all.items[at];
            if (delay->thread != threads[row] || delay->from_ns >= end_ns) {
                break;
            }
            struct gp_doing doing = doing_of_row(view, row);
            doing.site = doing.state == GP_THREAD_STARVED ? GP_NULL : sites[row];
            doing.place = delay->place;
            doing.ns = is_sample
                           ? durations[row]
                           : GP_MIN(end_ns, delay->to_ns) - GP_MAX(starts[row], delay->from_ns);
            add_doing(&worker->tally, doing);
        }
    }
}

static void merge(void *context, void *state) {
    struct tally *part = &((struct worker *)state)->tally;
    for (size_t i = 0; i < part->doings.count; i++) {
        add_doing(&((struct job *)context)->tally, part->doings.items[i]);
    }
    gp_interner_free(&part->keys);
    free(part->doings.items);
}

// Before each place, makes the samples add up to the time that the thread ran. What they fall short
// by stays unnamed: it may have been spent in a kernel that could not be sampled.
static void fit_samples(struct tally *tally, const struct gp_delays *delays) {
    struct gp_map running_ns = {0};
    struct gp_map sampled_ns = {0};
    for (size_t i = 0; i < delays->all.count; i++) {
        const struct gp_delay *delay = &delays->all.items[i];
        int64_t *ns = gp_map_at(&running_ns, delay->place, 0);
        *ns = gp_add_capped(*ns, delay->to_ns - delay->from_ns);
    }
    for (size_t i = 0; i < tally->doings.count; i++) {
        const struct gp_doing *doing = &tally->doings.items[i];
        bool is_running = doing->state == GP_THREAD_RUNNING;
        int64_t *ns = gp_map_at(is_running ? &sampled_ns : &running_ns, doing->place, 0);
        *ns = is_running ? gp_add_capped(*ns, doing->ns) : GP_MAX(*ns - doing->ns, 0);
    }
    for (size_t i = 0; i < tally->doings.count; i++) {
        struct gp_doing *doing = &tally->doings.items[i];
        double fit = (double)gp_map_get(&running_ns, doing->place, 0) /
                     (double)gp_map_get(&sampled_ns, doing->place, 1);
        if (doing->state == GP_THREAD_RUNNING && fit < 1) {
            doing->ns = (int64_t)(fit * (double)doing->ns);
        }
    }
    for (size_t i = 0; i < running_ns.capacity; i++) {
        struct gp_map_slot slot = running_ns.slots[i];
        int64_t rest_ns = slot.used ? slot.value - gp_map_get(&sampled_ns, slot.key, 0) : 0;
        if (rest_ns > 0) {
            add_doing(tally,
                      (struct gp_doing){GP_THREAD_RUNNING, GP_NULL, GP_NULL, slot.key, rest_ns});
        }
    }
    gp_map_free(&running_ns);
    gp_map_free(&sampled_ns);
}

gp_doings gp_find_doings(const struct gp_selection *everything, struct gp_delays *delays) {
    struct job job = {.delays = delays};
    if (delays->all.count) {
        put_in_order(delays);
        gp_scan(everything,
                &(struct gp_scanner){GP_HOST_KINDS, &job, sizeof(struct worker), visit, merge});
    }
    // With nothing seen of its threads, that they ran would be a guess.
    if (job.tally.doings.count) {
        fit_samples(&job.tally, delays);
    }
    gp_interner_free(&job.tally.keys);
    return job.tally.doings;
}

static int compare_longest_first(const void *left, const void *right) {
    const struct gp_doing *a = left;
    const struct gp_doing *b = right;
    int order = GP_COMPARE(b->ns, a->ns);
    order = order ? order : GP_COMPARE(a->state, b->state);
    order = order ? order : GP_COMPARE(a->site, b->site);
    return order ? order : GP_COMPARE(a->detail, b->detail);
}

gp_doings gp_rank_doings(const gp_doings *doings, int64_t place) {
    struct tally details = {0};
    for (size_t i = 0; i < doings->count; i++) {
        struct gp_doing doing = doings->items[i];
        if (place == GP_NULL || doing.place == place) {
            doing.place = place;
            add_doing(&details, doing);
        }
    }
    gp_sort(details.doings.items, details.doings.count, sizeof(struct gp_doing),
            compare_longest_first);
    struct tally ranked = {0};
    for (size_t i = 0; i < details.doings.count; i++) {
        struct gp_doing doing = details.doings.items[i];
        int64_t key[] = {doing.state, doing.site, doing.site == GP_NULL ? doing.detail : GP_NULL};
        size_t position = gp_intern(&ranked.keys, key, sizeof key);
        if (position == ranked.doings.count) {
            GP_PUSH(ranked.doings, doing);
        } else {
            struct gp_doing *first = &ranked.doings.items[position];
            first->ns = gp_add_capped(first->ns, doing.ns);
        }
    }
    gp_sort(ranked.doings.items, ranked.doings.count, sizeof(struct gp_doing),
            compare_longest_first);
    gp_interner_free(&details.keys);
    gp_interner_free(&ranked.keys);
    free(details.doings.items);
    return ranked.doings;
}
