// Opens and closes a lane's ranges as the scope of its work changes.
#include "export/projection.h"

#include "export/describe.h"

// Returns how many there are, the outermost first.
static int list_ranges(const struct gp_scope *scope, const struct gp_scope **ranges) {
    int count = scope ? scope->depth : 0;
    for (int depth = count - 1; depth >= 0; depth--, scope = scope->outer) {
        ranges[depth] = scope;
    }
    return count;
}

static void start_slice(struct gp_slice *slice, struct gp_track track, int64_t name,
                        int64_t start_ns) {
    slice->track = track;
    slice->category = GP_CATEGORY_GPU_ANNOTATION;
    slice->name = name;
    slice->start_ns = start_ns;
    slice->duration_ns = 0;
    slice->arrow.id = 0;
    slice->was_opened = true;
    slice->argument_count = 0;
}

// Without the arguments that are not in use, which are most of its size.
static void copy_slice(struct gp_slice *to, const struct gp_slice *from) {
    memcpy(to, from,
           offsetof(struct gp_slice, arguments) + from->argument_count * sizeof *from->arguments);
}

void gp_project(struct gp_projection *lane, const struct gp_canvas *canvas,
                const struct gp_slice *work, struct gp_scope *scope) {
    const struct gp_scope *before[GP_DEEPEST_SCOPE];
    const struct gp_scope *after[GP_DEEPEST_SCOPE];
    int before_count = list_ranges(lane->scope, before);
    int after_count = list_ranges(scope, after);
    int shared = 0;
    while (shared < before_count && shared < after_count &&
           before[shared]->serial == after[shared]->serial) {
        shared++;
    }
    struct gp_slice range;
    for (int depth = shared; depth < before_count; depth++) {
        start_slice(&range, lane->work.track, before[depth]->name, lane->starts_ns[depth]);
        range.duration_ns = lane->work.start_ns + lane->work.duration_ns - range.start_ns;
        canvas->draw(canvas->context, &range);
    }
    if (lane->has_work) {
        canvas->draw(canvas->context, &lane->work);
    }
    lane->has_work = work;
    if (work) {
        copy_slice(&lane->work, work);
    }
    for (int depth = shared; depth < after_count; depth++) {
        lane->starts_ns[depth] = lane->work.start_ns;
        if (canvas->open) {
            start_slice(&range, lane->work.track, after[depth]->name, lane->work.start_ns);
            canvas->open(canvas->context, &range);
        }
    }
    gp_scope_retain(scope);
    gp_scope_release(lane->scope);
    lane->scope = scope;
}
