// Opens and closes a lane's ranges as the scope of its work changes.
#include "export/projection.h"

#include "export/describe.h"

static int depth_of(const struct gp_scope *scope) {
    return scope ? scope->depth : 0;
}

// How many ranges, from the outermost, the two have in common.
static int shared_depth(const struct gp_scope *a, const struct gp_scope *b) {
    int shared = GP_MIN(depth_of(a), depth_of(b));
    while (a && b && a != b) {
        int a_depth = a->depth;
        int b_depth = b->depth;
        if (a_depth == b_depth && a->serial != b->serial) {
            shared = a_depth - 1;
        }
        a = a_depth >= b_depth ? a->outer : a;
        b = b_depth >= a_depth ? b->outer : b;
    }
    return shared;
}

static void close_ranges(struct gp_projection *lane, const struct gp_canvas *canvas, int kept) {
    for (int level = depth_of(lane->scope) - 1; level >= kept; level--) {
        size_t position = lane->levels[level].position;
        struct gp_slice *range = &lane->waiting.items[position];
        range->duration_ns = lane->end_ns - range->start_ns;
        if (lane->levels[level].leads_group) {
            for (size_t i = position; i < lane->waiting.count; i++) {
                canvas->draw(canvas->context, &lane->waiting.items[i]);
            }
            lane->waiting.count = position;
        }
    }
}

// A canvas that can open a slice has nothing to wait for: each range is a group of its own.
static void open_ranges(struct gp_projection *lane, const struct gp_canvas *canvas,
                        const struct gp_slice *work, const struct gp_scope *scope, int kept) {
    if (depth_of(scope) == kept) {
        return;
    }
    open_ranges(lane, canvas, work, scope->outer, kept);
    int level = scope->depth - 1;
    lane->levels[level].position = lane->waiting.count;
    lane->levels[level].leads_group = canvas->open || level == kept;
    GP_PUSH(lane->waiting, (struct gp_slice){
                               .track = work->track,
                               .category = GP_CATEGORY_GPU_ANNOTATION,
                               .name = scope->name,
                               .start_ns = work->start_ns,
                               .was_opened = true,
                           });
    if (canvas->open) {
        canvas->open(canvas->context, &lane->waiting.items[lane->waiting.count - 1]);
    }
}

void gp_project(struct gp_projection *lane, const struct gp_canvas *canvas,
                const struct gp_slice *work, struct gp_scope *scope) {
    int kept = shared_depth(lane->scope, scope);
    close_ranges(lane, canvas, kept);
    open_ranges(lane, canvas, work, scope, kept);
    if (depth_of(scope) > kept && !canvas->open) {
        GP_PUSH(lane->waiting, *work);
    } else {
        canvas->draw(canvas->context, work);
    }
    lane->end_ns = work->start_ns + work->duration_ns;
    gp_scope_retain(scope);
    gp_scope_release(lane->scope);
    lane->scope = scope;
}

void gp_projection_finish(struct gp_projection *lane, const struct gp_canvas *canvas) {
    close_ranges(lane, canvas, 0);
    gp_scope_release(lane->scope);
    free(lane->waiting.items);
}
