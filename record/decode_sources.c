// Where work came from: stacks, the calls behind graph nodes, frameworks' ids, and PyTorch's
// operators and modules.
#include <ctype.h>

#include "decoder.h"

// CUPTI's kinds of external id, by number.
static const char *const external_kinds[] = {NULL,      "unknown", "openacc",
                                             "custom0", "custom1", "custom2"};

void gp_decode_place(struct gp_decoder *decoder, const struct gp_place_message *place,
                     const struct gp_envelope *envelope) {
    char *prefix = gp_envelope_copy(envelope, 0, place->prefix_size);
    char *path = gp_envelope_copy(envelope, place->prefix_size, SIZE_MAX);
    if (place->is_python) {
        gp_call_stacks_add_python(decoder->stacks, place->id, prefix, path, place->line);
    } else {
        gp_call_stacks_add_native(decoder->stacks, place->id, path, prefix, place->address);
    }
    free(prefix);
    free(path);
}

void gp_decode_stack(struct gp_decoder *decoder, const struct gp_stack_message *stack,
                     const struct gp_envelope *envelope) {
    char *kernel = gp_envelope_copy(envelope, 0, stack->kernel_size);
    char *places = gp_envelope_copy(envelope, stack->kernel_size, SIZE_MAX);
    gp_call_stacks_add_stack(decoder->stacks, stack->id, places, kernel);
    free(kernel);
    free(places);
}

void gp_decode_origin(struct gp_decoder *decoder, const struct gp_origin_message *origin,
                      const struct gp_envelope *envelope) {
    (void)envelope;
    gp_write(decoder->writer, decoder->process,
             &GP_ROW(origin, .start = gp_decoder_time(decoder, origin->time_ns),
                     .correlation = gp_decoder_correlation(decoder, origin->correlation),
                     .graph = origin->graph, .node = (int64_t)origin->node));
}

// The ids that were pushed when a thread began its latest call. They come ahead of the call's
// record, which gives their time. Those of a call that is not recorded are overwritten.
struct gp_external_ids {
    uint32_t correlation;
    uint32_t kinds; // A bit for each that is known.
    uint64_t ids[GP_COUNT_OF(external_kinds)];
};

// A record does not name its thread, so they are kept by correlation id, for this many calls.
#define WAITING_EXTERNALS (1 << 16)

void gp_decode_external(struct gp_decoder *decoder, const struct gp_external_message *external,
                        const struct gp_envelope *envelope) {
    (void)envelope;
    if (!decoder->externals) {
        decoder->externals = gp_allocate(WAITING_EXTERNALS, sizeof *decoder->externals);
    }
    struct gp_external_ids *slot = &decoder->externals[external->correlation % WAITING_EXTERNALS];
    if (slot->correlation != external->correlation) {
        *slot = (struct gp_external_ids){.correlation = external->correlation};
    }
    if (external->kind < GP_COUNT_OF(external_kinds)) {
        slot->kinds |= 1U << external->kind;
        slot->ids[external->kind] = external->id;
    }
}

void gp_write_external_ids(struct gp_decoder *decoder, const struct gp_api_row *call) {
    uint32_t correlation = (uint32_t)call->correlation;
    struct gp_external_ids *slot =
        decoder->externals ? &decoder->externals[correlation % WAITING_EXTERNALS] : NULL;
    if (!slot || slot->correlation != correlation) {
        return;
    }
    for (size_t kind = 0; kind < GP_COUNT_OF(external_kinds); kind++) {
        if (slot->kinds & 1U << kind) {
            gp_write(decoder->writer, decoder->process,
                     &GP_ROW(external, .start = call->start, .correlation = call->correlation,
                             .name = gp_writer_text(decoder->writer, external_kinds[kind]),
                             .id = (int64_t)slot->ids[kind]));
        }
    }
    slot->kinds = 0;
}

// If the text ends with the label and a number, cuts those off and returns the number.
static int64_t cut_number(const char *text, size_t *size, const char *label) {
    const size_t most_digits = 18;
    size_t first = *size;
    while (first > 0 && *size - first < most_digits && isdigit((unsigned char)text[first - 1])) {
        first--;
    }
    size_t label_size = strlen(label);
    if (first == *size || first < label_size ||
        memcmp(text + first - label_size, label, label_size) != 0) {
        return GP_NULL;
    }
    int64_t number = 0;
    for (size_t i = first; i < *size; i++) {
        number = 10 * number + (text[i] - '0');
    }
    *size = first - label_size;
    return number;
}

// PyTorch names a range "aten::mm, seq = 7, op_id = 52". The program's own record_function ranges
// get an op_id too.
void gp_name_range(struct gp_decoder *decoder, const struct gp_envelope *envelope, size_t from,
                   struct gp_range_row *range) {
    static const char module_label[] = "nn.Module: ";
    const char *source = GP_SOURCE_ANNOTATION;
    size_t size = from < envelope->text_size ? envelope->text_size - from : 0;
    const char *text = size ? envelope->text + from : "";
    if (cut_number(text, &size, ", op_id = ") != GP_NULL) {
        range->sequence = cut_number(text, &size, ", seq = ");
        if (range->sequence != GP_NULL || memmem(text, size, "::", 2)) {
            source = GP_SOURCE_OPERATOR;
        }
    } else if (size > strlen(module_label) && !memcmp(text, module_label, strlen(module_label))) {
        source = GP_SOURCE_MODULE;
        from += strlen(module_label);
        size -= strlen(module_label);
    }
    range->name = gp_decoder_name(decoder, envelope, from, size);
    range->source = gp_writer_text(decoder->writer, source);
}
