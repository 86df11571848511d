// Remembers the escaped form of a trace's texts, since a few names fill millions of rows.
#ifndef GPUPERF_OUTPUT_TEXTS_H
#define GPUPERF_OUTPUT_TEXTS_H

#include "gpuperf/map.h"
#include "gpuperf/trace.h"
#include "output/output.h"

typedef void gp_escaper(struct gp_output *output, const char *text, size_t size);

// For ids that are not texts: writes what one stands for.
typedef void gp_renderer(struct gp_output *output, const struct gp_trace *trace, int64_t id);

// Set the trace and either `escape` or `render`, and zero the rest.
struct gp_texts {
    const struct gp_trace *trace;
    gp_escaper *escape;
    gp_renderer *render;
    struct gp_map places; // By id: the offset in `escaped` in the high half, the size in the low.
    struct gp_output escaped;
};

struct gp_escaped {
    const char *bytes;
    size_t size;
};

// `id` is not GP_NULL. The bytes are good until the next call.
struct gp_escaped gp_texts_get(struct gp_texts *texts, int64_t id);
void gp_texts_put(struct gp_texts *texts, struct gp_output *output, int64_t id);
void gp_texts_free(struct gp_texts *texts);

#endif
