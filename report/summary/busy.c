// Each thread takes a slice of time, and reads the chunks that reach into it in order of their
// first start. Busy stretches that end before the next chunk begins can grow no more, and are
// counted and forgotten. If too many are still held, the slice is cut short and the rest gets
// another pass.
#include "busy.h"

#include "gpuperf/memory.h"
#include "gpuperf/sort.h"
#include "scan/coverage.h"
#include "scan/keys.h"

struct stretch {
    int64_t from_ns;
    int64_t to_ns;
};

// In order, and apart from each other.
typedef GP_ARRAY(struct stretch) stretch_list;

struct job {
    const struct gp_selection *selection;
    const gp_spans *gaps;                // For each device.
    GP_ARRAY(struct gp_sort_item) order; // The first start and the position of each chunk.
    size_t devices;
    size_t most_stretches;
};

struct slice {
    const struct job *job;
    struct stretch time;
    struct gp_busy *totals;
    stretch_list *held;  // For each device.
    stretch_list *fresh; // For each device, from the chunk at hand.
    stretch_list spare;
    int64_t scratch[GP_CHUNK_ROWS];
};

// Stretches must come in order of start.
static inline void extend(stretch_list *list, struct stretch stretch) {
    struct stretch *last = list->count ? &list->items[list->count - 1] : NULL;
    if (last && stretch.from_ns <= last->to_ns) {
        last->to_ns = GP_MAX(last->to_ns, stretch.to_ns);
    } else {
        GP_PUSH(*list, stretch);
    }
}

static void unite(stretch_list *held, stretch_list *fresh, stretch_list *spare) {
    spare->count = 0;
    for (size_t a = 0, b = 0; a < held->count || b < fresh->count;) {
        bool takes_held = b == fresh->count ||
                          (a < held->count && held->items[a].from_ns <= fresh->items[b].from_ns);
        extend(spare, takes_held ? held->items[a++] : fresh->items[b++]);
    }
    stretch_list united = *spare;
    *spare = *held;
    *held = united;
    fresh->count = 0;
}

static void add_chunk(struct slice *slice, struct gp_view *view, struct stretch pass) {
    const int64_t *starts = gp_batch_role(gp_view_batch(view), GP_ROLE_START);
    const int64_t *durations = gp_batch_role(gp_view_batch(view), GP_ROLE_DURATION);
    const int64_t *devices = gp_view_device(view, slice->scratch);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.items[i];
        if (starts[row] != GP_NULL && durations[row] != GP_NULL && starts[row] < pass.to_ns &&
            starts[row] + durations[row] >= pass.from_ns) {
            size_t device =
                devices[row] == GP_NULL ? slice->job->devices - 1 : (size_t)devices[row];
            extend(&slice->fresh[device],
                   (struct stretch){GP_MAX(starts[row], pass.from_ns),
                                    GP_MIN(starts[row] + durations[row], pass.to_ns)});
        }
    }
    for (size_t device = 0; device < slice->job->devices; device++) {
        if (slice->fresh[device].count) {
            unite(&slice->held[device], &slice->fresh[device], &slice->spare);
        }
    }
}

// Parts must come in order of time.
static inline void include(struct gp_busy *total, struct gp_busy part, const gp_spans *gaps) {
    if (total->first_ns == GP_NULL) {
        *total = part;
    } else if (part.first_ns != GP_NULL) {
        int64_t until_ns = gaps->count ? gp_recorded_until(gaps, total->last_ns) : INT64_MAX;
        total->idle_ns += GP_MIN(part.first_ns, until_ns) - total->last_ns + part.idle_ns;
        total->busy_ns += part.busy_ns;
        total->last_ns = part.last_ns;
    }
}

// Counts and forgets the stretches that end before `ns`. Returns how many are still held.
static size_t settle(struct slice *slice, int64_t ns) {
    size_t left = 0;
    for (size_t device = 0; device < slice->job->devices; device++) {
        stretch_list *held = &slice->held[device];
        size_t done = 0;
        for (; done < held->count && held->items[done].to_ns < ns; done++) {
            struct stretch past = held->items[done];
            include(&slice->totals[device],
                    (struct gp_busy){past.from_ns, past.to_ns, past.to_ns - past.from_ns, 0},
                    &slice->job->gaps[device]);
        }
        held->count -= done;
        if (done) {
            memmove(held->items, held->items + done, held->count * sizeof *held->items);
        }
        left += held->count;
    }
    return left;
}

// Moves the end of the pass back to the middle of the longest list, and forgets what lies beyond.
// Everything before `floor_ns` may have been counted, so the pass never ends before that.
static void cut_short(struct slice *slice, struct stretch *pass, int64_t floor_ns) {
    const stretch_list *longest = slice->held;
    for (size_t device = 0; device < slice->job->devices; device++) {
        longest = slice->held[device].count > longest->count ? &slice->held[device] : longest;
    }
    int64_t middle_ns = longest->items[longest->count / 2].from_ns;
    pass->to_ns = GP_MIN(pass->to_ns, GP_MAX(middle_ns, GP_MAX(floor_ns, pass->from_ns + 1)));
    for (stretch_list *held = slice->held; held < slice->held + slice->job->devices; held++) {
        while (held->count && held->items[held->count - 1].from_ns >= pass->to_ns) {
            held->count--;
        }
        if (held->count) {
            struct stretch *last = &held->items[held->count - 1];
            last->to_ns = GP_MIN(last->to_ns, pass->to_ns);
        }
    }
}

// Returns the time up to which it has counted.
static int64_t run_pass(struct slice *slice, struct gp_view *view, struct stretch pass) {
    const struct job *job = slice->job;
    struct gp_chunks all = gp_trace_all_chunks(gp_selection_trace(job->selection));
    for (size_t i = 0; i < job->order.count && job->order.items[i].key < pass.to_ns; i++) {
        const struct gp_chunk *chunk = &all.items[job->order.items[i].position];
        if (chunk->last_ns < pass.from_ns || !gp_view_load(view, chunk)) {
            continue;
        }
        if (settle(slice, chunk->first_ns) > job->most_stretches) {
            cut_short(slice, &pass, chunk->first_ns);
        }
        add_chunk(slice, view, pass);
    }
    settle(slice, INT64_MAX);
    return pass.to_ns;
}

static void *measure_slice(void *item) {
    struct slice *slice = item;
    const struct job *job = slice->job;
    struct gp_cache *cache = gp_cache_create(gp_selection_trace(job->selection), GP_CACHE_CHUNKS);
    struct gp_view *view = gp_view_create(job->selection, cache);
    slice->held = gp_allocate(2 * job->devices, sizeof *slice->held);
    slice->fresh = slice->held + job->devices;
    while (slice->time.from_ns < slice->time.to_ns) {
        slice->time.from_ns = run_pass(slice, view, slice->time);
    }
    for (size_t i = 0; i < 2 * job->devices; i++) {
        free(slice->held[i].items);
    }
    free(slice->held);
    free(slice->spare.items);
    gp_view_free(view);
    gp_cache_free(cache);
    return NULL;
}

static struct gp_busy *no_totals(size_t devices) {
    struct gp_busy *totals = gp_allocate(devices, sizeof *totals);
    for (size_t i = 0; i < devices; i++) {
        totals[i] = (struct gp_busy){GP_NULL, GP_NULL, 0, 0};
    }
    return totals;
}

// Where slice `position` of `count` begins.
static int64_t boundary(const struct job *job, size_t position, size_t count) {
    struct gp_window window = gp_selection_window(job->selection);
    if (position == 0 || position == count) {
        return position ? window.to_ns : window.from_ns;
    }
    return GP_MAX(job->order.items[position * job->order.count / count].key, window.from_ns);
}

struct gp_busy *gp_measure_busy(const struct gp_selection *selection, size_t most_stretches) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    struct job job = {.selection = selection,
                      .gaps = gp_selection_coverage(selection)->of_device,
                      .devices = gp_trace_count(trace, GP_DEVICE) + 1,
                      .most_stretches = most_stretches};
    struct gp_chunks all = gp_trace_all_chunks(trace);
    GP_RESERVE(job.order, 2 * all.count + 1);
    for (size_t i = 0; i < all.count; i++) {
        if ((GP_GPU_KINDS & GP_KIND_BIT(all.items[i].kind)) && all.items[i].first_ns != GP_NULL &&
            gp_selection_wants(selection, &all.items[i])) {
            job.order.items[job.order.count++] = (struct gp_sort_item){all.items[i].first_ns, i};
        }
    }
    gp_sort_by_key(job.order.items, job.order.items + job.order.count, job.order.count);

    size_t count = gp_worker_count(job.order.count);
    struct slice *slices = gp_allocate(count, sizeof *slices);
    for (size_t i = 0; i < count; i++) {
        slices[i].job = &job;
        slices[i].time = (struct stretch){boundary(&job, i, count), boundary(&job, i + 1, count)};
        slices[i].totals = no_totals(job.devices);
    }
    gp_run_workers(measure_slice, slices, count, sizeof *slices);
    struct gp_busy *totals = no_totals(job.devices);
    for (size_t i = 0; i < count; i++) {
        for (size_t device = 0; device < job.devices; device++) {
            include(&totals[device], slices[i].totals[device], &job.gaps[device]);
        }
        free(slices[i].totals);
    }
    free(slices);
    free(job.order.items);
    return totals;
}
