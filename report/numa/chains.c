// Puts stacks into words.
#include "chains.h"

#include <inttypes.h>

#include "scan/names.h"
#include "stacks/frames.h"

#define DEEPEST 256
#define BRIEF_FRAMES 4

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

static void append_frame(struct gp_buffer *text, const char *words) {
    if (text->size) {
        gp_buffer_append(text, " < ", strlen(" < "));
    }
    gp_buffer_append(text, words, strlen(words));
}

static int64_t site_of_stack(const struct gp_trace *trace, int64_t stack) {
    for (int depth = 0; stack != GP_NULL && depth < DEEPEST; depth++) {
        const struct gp_stack_row *row = GP_GET(trace, stack, stack);
        if (GP_GET(trace, frame, row->frame)->is_user == 1) {
            return gp_recorded_frame(row->frame);
        }
        stack = row->parent;
    }
    return GP_NULL;
}

// A run of nameless frames in one library is one.
// Brief, it is the innermost frame and a few callers: the user's own, if there are any.
static char *stack_text(const struct gp_trace *trace, int64_t stack, bool is_brief) {
    struct gp_buffer text = {0};
    bool skips_libraries = is_brief && site_of_stack(trace, stack) != GP_NULL;
    bool has_skipped = false;
    const struct gp_frame_row *inner = NULL;
    int shown = 0;
    for (int depth = 0; stack != GP_NULL && depth < DEEPEST && !(is_brief && shown == BRIEF_FRAMES);
         depth++) {
        const struct gp_stack_row *row = GP_GET(trace, stack, stack);
        const struct gp_frame_row *frame = GP_GET(trace, frame, row->frame);
        bool is_skipped = shown && skips_libraries && frame->is_user != 1;
        bool is_repeat = inner && inner->function == GP_NULL && frame->function == GP_NULL &&
                         inner->module == frame->module;
        if (!is_skipped && !is_repeat) {
            char *words = frame_text(trace, frame);
            if (has_skipped) {
                append_frame(&text, "..");
            }
            append_frame(&text, words);
            free(words);
            shown++;
        }
        has_skipped = is_skipped;
        inner = frame;
        stack = row->parent;
    }
    gp_buffer_append(&text, "", 1);
    return (char *)text.bytes;
}

static int64_t add_chain(struct gp_chain_texts *chains, const struct gp_trace *trace,
                         int64_t stack) {
    char *text = stack_text(trace, stack, false);
    int64_t chain = gp_intern(&chains->texts, text, strlen(text));
    if ((size_t)chain == chains->stacks.count) {
        GP_PUSH(chains->stacks, stack);
    }
    free(text);
    return chain;
}

int64_t gp_chain_site(const struct gp_chain_texts *chains, const struct gp_trace *trace,
                      int64_t chain) {
    return chain == GP_NULL ? GP_NULL : site_of_stack(trace, chains->stacks.items[chain]);
}

char *gp_chain_text(const struct gp_chain_texts *chains, const struct gp_trace *trace,
                    int64_t chain, bool is_brief) {
    return chain == GP_NULL ? NULL : stack_text(trace, chains->stacks.items[chain], is_brief);
}

int64_t gp_chain_of(struct gp_chain_texts *chains, const struct gp_trace *trace, int64_t stack) {
    if (stack != GP_NULL && !gp_map_find(&chains->by_stack, stack)) {
        gp_map_set(&chains->by_stack, stack, add_chain(chains, trace, stack));
    }
    return gp_map_get(&chains->by_stack, stack, GP_NULL);
}

void gp_chain_texts_free(struct gp_chain_texts *chains) {
    gp_interner_free(&chains->texts);
    free(chains->stacks.items);
    gp_map_free(&chains->by_stack);
}
