// What a decoder is holding: the rows that have begun and not ended, and the leases that it needs.
#include "decoder.h"

void gp_decoder_visit_open(const struct gp_decoder *decoder, int64_t end_ns, gp_row_reader *visit,
                           void *context) {
    for (size_t i = 0; i < decoder->threads.count; i++) {
        struct gp_api_row call = decoder->threads.items[i].open_call;
        if (call.start != GP_NULL) {
            call.stack = gp_call_stacks_id(decoder->stacks, call.stack);
            visit(context, GP_API, decoder->process, &call);
        }
    }
    gp_visit_open_work(decoder, visit, context);
    gp_visit_open_callbacks(decoder, visit, context);
    gp_visit_open_ranges(decoder, end_ns, visit, context);
}

void gp_decoder_visit_leases(const struct gp_decoder *decoder, gp_row_reader *visit,
                             void *context) {
    gp_decoder_visit_open(decoder, decoder->journal->now_ns, visit, context);
    gp_call_stacks_visit_waiting(decoder->stacks, visit, context);
    for (const struct gp_name_slot *slot = decoder->names; slot < decoder->names + GP_NAME_SLOTS;
         slot++) {
        if (slot->text != GP_NULL || slot->shape != GP_NULL) {
            visit(context, GP_KERNEL, decoder->process,
                  &GP_ROW(kernel, .name = slot->text, .shape = slot->shape));
        }
    }
}

void gp_decoder_forget(struct gp_decoder *decoder) {
    const struct gp_catalogue *catalogue = gp_writer_catalogue(decoder->writer);
    struct gp_decoded_thread *threads = decoder->threads.items;
    size_t count = 0;
    gp_map_free(&decoder->thread_positions);
    for (size_t i = 0; i < decoder->threads.count; i++) {
        if (threads[i].tid && !gp_catalogue_entry(catalogue, GP_THREAD, threads[i].id)) {
            free(threads[i].long_text.bytes);
        } else {
            gp_map_set(&decoder->thread_positions, threads[i].tid, (int64_t)count);
            threads[count++] = threads[i];
        }
    }
    decoder->threads.count = count;
}
