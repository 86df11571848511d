// The edges of a process's windows.
#include "decoder.h"

const char *gp_cause_name(enum gp_cause cause) {
    static const char *const names[GP_CAUSE_COUNT] = {
        [GP_BY_START] = "start",          [GP_BY_TIME] = "time", [GP_BY_CTL] = "ctl",
        [GP_BY_SAMPLE] = GP_CAUSE_SAMPLE, [GP_BY_STEP] = "step", [GP_BY_RANGE] = "range",
        [GP_BY_PROFILER] = "profiler",
    };
    return cause < GP_CAUSE_COUNT ? names[cause] : NULL;
}

// The message that closes a window stands alone, since that which opened it may be missing.
void gp_decode_window(struct gp_decoder *decoder, const struct gp_window_message *edge,
                      const struct gp_envelope *envelope) {
    (void)envelope;
    struct gp_window_row *window = &decoder->window;
    int64_t start_ns = gp_decoder_time(decoder, edge->start_ns);
    int64_t end_ns = gp_decoder_time(decoder, edge->end_ns);
    decoder->edge_count = edge->edge_count;
    if (start_ns == GP_NULL) {
        return;
    }
    if (end_ns == GP_NULL) {
        gp_name_held_ranges(decoder);
    } else {
        decoder->last_close_ns = end_ns;
        gp_forget_open_calls(decoder);
    }
    if (window->id != GP_NULL && window->start == start_ns) {
        window->end = end_ns;
        gp_note(decoder->writer, window);
        return;
    }
    *window = GP_ROW(window, .recording = decoder->journal->recording, .process = decoder->process,
                     .start = start_ns, .end = end_ns,
                     .cause = gp_writer_text(decoder->writer, gp_cause_name(edge->cause)),
                     .first_step = edge->first_step < 0 ? GP_NULL : edge->first_step);
    gp_define(decoder->writer, window);
    decoder->window_count += start_ns != end_ns;
    decoder->journal->window_count += start_ns != end_ns;
}
