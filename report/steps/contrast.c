// Totals the rows of a few chosen steps by kind and name.
#include "contrast.h"

#include "gpuperf/map.h"
#include "scan/arithmetic.h"
#include "scan/filter.h"

struct tally {
    GP_ARRAY(struct gp_contrast_row) rows;
    struct gp_map positions;
};

struct job {
    const struct gp_selection *selection;
    const struct gp_steps *steps;
    const struct gp_contrast *contrasts;
    size_t count;
    struct tally *tallies; // For each contrast.
};

struct worker {
    struct tally *tallies;
    int64_t positions[GP_CHUNK_ROWS];
};

static void add_row(struct tally *tally, const struct gp_contrast_row *row) {
    int64_t key = (row->name == GP_NULL ? 0 : row->name + 1) * GP_KIND_COUNT + row->kind;
    size_t position = (size_t)*gp_map_at(&tally->positions, key, (int64_t)tally->rows.count);
    if (position >= tally->rows.count) {
        GP_PUSH(tally->rows, (struct gp_contrast_row){.kind = row->kind, .name = row->name});
    }
    struct gp_contrast_row *sum = &tally->rows.items[position];
    for (int side = 0; side < 2; side++) {
        sum->calls[side] += row->calls[side];
        sum->ns[side] = gp_add_capped(sum->ns[side], row->ns[side]);
    }
}

// `positions` is each row's step among `own`, or NULL for rows on the host.
static void tally_step(struct tally *tally, int side, struct gp_view *view,
                       const struct gp_step *step, const struct gp_steps *own,
                       const int64_t *positions) {
    const int64_t *names = gp_batch_role(gp_view_batch(view), GP_ROLE_NAME);
    const int64_t *starts = gp_batch_role(gp_view_batch(view), GP_ROLE_START);
    const int64_t *durations = gp_batch_role(gp_view_batch(view), GP_ROLE_DURATION);
    struct gp_rows rows = gp_view_rows(view);
    for (size_t i = 0; i < rows.count; i++) {
        size_t at = rows.items[i];
        int64_t ns = GP_MAX(durations[at], 0);
        if (!positions && starts[at] != GP_NULL) {
            ns = GP_MIN(starts[at] + ns, step->end_ns) - GP_MAX(starts[at], step->start_ns);
        }
        // A range that holds the whole step says nothing about what went on within it.
        bool is_around = gp_view_chunk(view)->kind == GP_RANGE && ns == gp_step_wall_ns(step);
        if (positions ? positions[at] == step - own->items
                      : starts[at] != GP_NULL && ns > 0 && !is_around) {
            struct gp_contrast_row row = {.kind = gp_view_chunk(view)->kind, .name = names[at]};
            row.calls[side] = 1;
            row.ns[side] = ns;
            add_row(tally, &row);
        }
    }
}

// A step's work may start before its wall time does, but not before the previous steps' launches.
static bool may_hold(const struct gp_chunk *chunk, const struct gp_step *step, bool are_marked) {
    if (chunk->process != step->process) {
        return false;
    }
    if (!(GP_GPU_KINDS & GP_KIND_BIT(chunk->kind))) {
        return chunk->first_ns < step->end_ns && chunk->last_ns > step->start_ns;
    }
    return are_marked ? chunk->first_ns <= step->end_ns && chunk->last_ns >= step->launches_from
                      : chunk->least_correlation < step->launches_to &&
                            chunk->most_correlation >= step->launches_from;
}

static void visit(const void *context, void *state, struct gp_view *view) {
    const struct job *job = context;
    struct worker *worker = state;
    const struct gp_chunk *chunk = gp_view_chunk(view);
    struct gp_steps own = gp_steps_of_process(job->steps, chunk->process);
    const int64_t *positions = NULL;
    if (!worker->tallies) {
        worker->tallies = gp_allocate(job->count, sizeof *worker->tallies);
    }
    for (size_t i = 0; i < 2 * job->count; i++) {
        const struct gp_step *step = job->contrasts[i / 2].steps[i % 2];
        if (!may_hold(chunk, step, own.are_marked)) {
            continue;
        }
        if (!positions && (GP_GPU_KINDS & GP_KIND_BIT(chunk->kind))) {
            gp_view_step_positions(view, &own, worker->positions);
            positions = worker->positions;
        }
        tally_step(&worker->tallies[i / 2], (int)(i % 2), view, step, &own, positions);
    }
}

static void free_tallies(struct tally *tallies, size_t count) {
    for (size_t i = 0; tallies && i < count; i++) {
        gp_map_free(&tallies[i].positions);
        free(tallies[i].rows.items);
    }
    free(tallies);
}

static void merge(void *context, void *state) {
    struct job *job = context;
    struct tally *parts = ((struct worker *)state)->tallies;
    for (size_t i = 0; parts && i < job->count; i++) {
        for (size_t row = 0; row < parts[i].rows.count; row++) {
            add_row(&job->tallies[i], &parts[i].rows.items[row]);
        }
    }
    free_tallies(parts, job->count);
}

static int compare_rows(const void *left, const void *right) {
    const struct gp_contrast_row *a = left;
    const struct gp_contrast_row *b = right;
    int order =
        GP_COMPARE(b->ns[GP_SLOW] - b->ns[GP_USUAL_STEP], a->ns[GP_SLOW] - a->ns[GP_USUAL_STEP]);
    order = order ? order : GP_COMPARE(a->kind, b->kind);
    return order ? order : GP_COMPARE(a->name, b->name);
}

void gp_contrast_steps(const struct gp_selection *selection, struct gp_contrast *contrasts,
                       size_t count) {
    if (!count) {
        return;
    }
    struct job job = {selection, gp_selection_steps(selection), contrasts, count,
                      gp_allocate(count, sizeof(struct tally))};
    gp_scan(selection,
            &(struct gp_scanner){GP_GPU_KINDS | GP_KIND_BIT(GP_API) | GP_KIND_BIT(GP_RANGE), &job,
                                 sizeof(struct worker), visit, merge});
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < job.tallies[i].rows.count; at++) {
            const struct gp_contrast_row *row = &job.tallies[i].rows.items[at];
            const char *name = gp_trace_text(selection->trace, row->name);
            if (row->kind != GP_RANGE || !name || !gp_names_step(selection->step, name)) {
                GP_PUSH(contrasts[i].rows, *row);
            }
        }
        gp_sort(contrasts[i].rows.items, contrasts[i].rows.count, sizeof(struct gp_contrast_row),
                compare_rows);
    }
    free_tallies(job.tallies, count);
}
