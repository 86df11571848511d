// The cache of escaped texts, which starts afresh when it is full.
#include "output/texts.h"

enum {
    MOST_BYTES = 8 << 20,
    MOST_TEXTS = 1 << 16
};

struct gp_escaped gp_texts_get(struct gp_texts *texts, int64_t id) {
    int64_t place = gp_map_get(&texts->places, id, -1);
    if (place < 0) {
        if (texts->escaped.size > MOST_BYTES || texts->places.count > MOST_TEXTS) {
            gp_texts_free(texts);
        }
        size_t offset = texts->escaped.size;
        gp_output_reserve(&texts->escaped, 1);
        if (texts->render) {
            texts->render(&texts->escaped, texts->trace, id);
        } else {
            texts->escape(&texts->escaped, gp_trace_text(texts->trace, id),
                          gp_trace_text_size(texts->trace, id));
        }
        place = (int64_t)(offset << 32 | (texts->escaped.size - offset));
        gp_map_set(&texts->places, id, place);
    }
    return (struct gp_escaped){texts->escaped.start + (place >> 32), (uint32_t)place};
}

void gp_texts_put(struct gp_texts *texts, struct gp_output *output, int64_t id) {
    struct gp_escaped text = gp_texts_get(texts, id);
    gp_put_bytes(output, text.bytes, text.size);
}

void gp_texts_free(struct gp_texts *texts) {
    gp_map_free(&texts->places);
    gp_output_close(&texts->escaped);
    *texts =
        (struct gp_texts){.trace = texts->trace, .escape = texts->escape, .render = texts->render};
}
