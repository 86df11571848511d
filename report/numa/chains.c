// Puts stacks into words.
#include "chains.h"

#include <inttypes.h>

#include "scan/names.h"
#include "stacks/frames.h"

#define DEEPEST 256

// A frame with no name is known by its library, or every address there would make its own chain.
static char *frame_text(const struct gp_trace *trace, const struct gp_frame_row *frame) {
    const char *function = gp_trace_text(trace, frame->function);
    const char *file = gp_trace_text(trace, frame->file);
    const char *module = gp_trace_text(trace, frame->module);
    if (!function) {
        return gp_format("[%s]", module ? gp_base_name(module) : "unknown");
    }
    struct gp_name_parts name = gp_split_name(function);
    int size = (int)(name.templates - name.scope);
    return file && frame->line > 0 && frame->is_user == 1
               ? gp_format("%.*s (%s:%" PRId64 ")", size, name.scope, gp_base_name(file),
                           frame->line)
               : gp_format("%.*s", size, name.scope);
}

static int64_t add_chain(struct gp_chain_texts *chains, const struct gp_trace *trace,
                         int64_t stack) {
    struct gp_buffer text = {0};
    int64_t site = GP_NULL;
    for (int depth = 0; stack != GP_NULL && depth < DEEPEST; depth++) {
        const struct gp_stack_row *row = GP_GET(trace, stack, stack);
        const struct gp_frame_row *frame = GP_GET(trace, frame, row->frame);
        if (site == GP_NULL && frame->is_user == 1) {
            site = gp_recorded_frame(row->frame);
        }
        if (depth) {
            gp_buffer_append(&text, " < ", strlen(" < "));
        }
        char *words = frame_text(trace, frame);
        gp_buffer_append(&text, words, strlen(words));
        free(words);
        stack = row->parent;
    }
    int64_t chain = gp_intern(&chains->texts, text.bytes ? (char *)text.bytes : "", text.size);
    if ((size_t)chain == chains->sites.count) {
        GP_PUSH(chains->sites, site);
    }
    free(text.bytes);
    return chain;
}

int64_t gp_chain_of(struct gp_chain_texts *chains, const struct gp_trace *trace, int64_t stack) {
    if (stack != GP_NULL && !gp_map_find(&chains->by_stack, stack)) {
        gp_map_set(&chains->by_stack, stack, add_chain(chains, trace, stack));
    }
    return gp_map_get(&chains->by_stack, stack, GP_NULL);
}

void gp_chain_texts_free(struct gp_chain_texts *chains) {
    gp_interner_free(&chains->texts);
    free(chains->sites.items);
    gp_map_free(&chains->by_stack);
}
