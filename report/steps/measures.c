// Measures steps: their busy time by a walk in time order, and the rest by grouping.
#include "measures.h"

#include "events/merge.h"

// How far one process has got.
struct progress {
    size_t step;
    size_t end;
    int64_t counted_until_ns;
};

static void add_busy(struct progress *progress, const struct gp_steps *steps, int64_t *busy_ns,
                     const struct gp_event *work) {
    int64_t from_ns = GP_MAX(work->start_ns, progress->counted_until_ns);
    int64_t to_ns = work->start_ns + work->duration_ns;
    for (; progress->step < progress->end && from_ns < to_ns; progress->step++) {
        const struct gp_step *step = &steps->items[progress->step];
        busy_ns[progress->step] +=
            GP_MAX(0, GP_MIN(to_ns, step->end_ns) - GP_MAX(from_ns, step->start_ns));
        if (step->end_ns >= to_ns) {
            break;
        }
    }
    progress->counted_until_ns = GP_MAX(progress->counted_until_ns, to_ns);
}

int64_t *gp_measure_step_busy(const struct gp_selection *selection, const struct gp_steps *steps) {
    size_t processes = gp_trace_count(gp_selection_trace(selection), GP_PROCESS);
    struct progress *progress = gp_allocate(processes + 1, sizeof *progress);
    for (size_t i = 0; i < steps->count; i++) {
        struct progress *own = &progress[steps->items[i].process];
        *own = (struct progress){own->end ? own->step : i, i + 1, GP_NULL};
    }
    int64_t *busy_ns = gp_allocate(steps->count + 1, sizeof *busy_ns);
    struct gp_merge *merge = gp_merge_create(&(struct gp_merge_options){
        .selection = selection, .kinds = GP_GPU_KINDS, .progress_label = "Measuring steps"});
    for (const struct gp_event *work; (work = gp_merge_next(merge));) {
        if (work->start_ns != GP_NULL && work->duration_ns != GP_NULL) {
            add_busy(&progress[work->process], steps, busy_ns, work);
        }
    }
    gp_merge_free(merge);
    free(progress);
    return busy_ns;
}

struct bucket_key {
    struct gp_key key;
    const struct gp_steps *steps;
    const int64_t *buckets;
};

static const int64_t *bucket_values(const struct gp_key *key, struct gp_view *view,
                                    int64_t *scratch) {
    const struct bucket_key *self = (const struct bucket_key *)key;
    struct gp_steps own = gp_steps_of_process(self->steps, gp_view_chunk(view)->process);
    gp_view_step_positions(view, &own, scratch);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; own.count && i < rows.count; i++) {
        int64_t *value = &scratch[rows.items[i]];
        if (*value != GP_NULL) {
            *value = self->buckets[own.items - self->steps->items + *value];
        }
    }
    return scratch;
}

struct gp_groups gp_group_by_steps(const struct gp_selection *selection, const struct gp_plan *plan,
                                   const int64_t *buckets) {
    struct bucket_key key = {
        {.name = "bucket", .kinds = GP_EVERY_KIND, .values = bucket_values, .is_required = true},
        gp_selection_steps(selection),
        buckets,
    };
    struct gp_plan longer = *plan;
    longer.keys[longer.key_count++] = &key.key;
    struct gp_groups groups = gp_group_rows(selection, &longer);
    groups.plan.keys[plan->key_count] = NULL;
    return groups;
}

bool gp_step_is_in_window(const struct gp_step *step, const struct gp_selection *selection) {
    struct gp_window window = gp_selection_window(selection);
    return step->start_ns >= window.from_ns && step->end_ns <= window.to_ns;
}
