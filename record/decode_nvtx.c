// NVTX ranges and marks.
#include <stdio.h>

#include "decoder.h"

// A range can end on another thread, whose message may be read first.
struct waiting_range {
    struct gp_range_row row;
    int64_t end_ns;
    int64_t end_thread;
    uint64_t edges_at_begin;
    uint64_t edges_at_end;
    char *held_name; // Of one that began between windows, until it is known to reach into one.
    bool has_begun;
    bool has_ended;
    bool is_pushed;
};

static int64_t category_key(int64_t domain, uint32_t category) {
    return (int64_t)((uint64_t)(domain == GP_NULL ? 0 : domain + 1) << 32 | category);
}

void gp_decode_category(struct gp_decoder *decoder, const struct gp_category_message *named,
                        const struct gp_envelope *envelope) {
    int64_t domain = gp_decoder_label(decoder, envelope, 0, named->domain_size);
    gp_map_set(&decoder->categories, category_key(domain, named->category),
               gp_decoder_label(decoder, envelope, named->domain_size, SIZE_MAX));
}

static int64_t category_name(struct gp_decoder *decoder, int64_t domain, uint32_t category) {
    int64_t name = gp_map_get(&decoder->categories, category_key(domain, category), GP_NULL);
    if (name == GP_NULL && category) {
        char number[16];
        snprintf(number, sizeof number, "%u", category);
        name = gp_writer_lease_text(decoder->writer, number);
    }
    return name;
}

// A mark has all the fields that an annotation gives. This leaves out the name.
static struct gp_mark_row describe(struct gp_decoder *decoder,
                                   const struct gp_annotation *annotation,
                                   const struct gp_envelope *envelope) {
    struct gp_mark_row row = GP_ROW(mark, .start = gp_decoder_time(decoder, annotation->time_ns));
    row.thread = gp_decoder_thread(decoder, envelope->tid)->id;
    row.domain = gp_decoder_label(decoder, envelope, 0, annotation->domain_size);
    row.payload = annotation->has_payload ? gp_from_real(annotation->payload) : GP_NULL;
    row.category = category_name(decoder, row.domain, annotation->category);
    return row;
}

void gp_decode_mark(struct gp_decoder *decoder, const struct gp_mark_message *mark,
                    const struct gp_envelope *envelope) {
    struct gp_mark_row row = describe(decoder, &mark->annotation, envelope);
    row.name = gp_decoder_name(decoder, envelope, mark->annotation.domain_size, SIZE_MAX);
    gp_write(decoder->writer, decoder->process, &row);
}

static struct gp_range_row ended_range(const struct gp_decoder *decoder,
                                       const struct waiting_range *range, int64_t end_ns,
                                       int64_t end_thread) {
    struct gp_range_row row = range->row;
    row.duration = gp_decoder_duration(decoder, row.start, end_ns);
    row.end_thread = range->is_pushed ? GP_NULL : end_thread;
    return row;
}

static void name_held_range(struct gp_decoder *decoder, struct waiting_range *range) {
    if (range->held_name) {
        struct gp_envelope envelope = {.text = range->held_name,
                                       .text_size = strlen(range->held_name)};
        gp_name_range(decoder, &envelope, 0, &range->row);
        free(range->held_name);
        range->held_name = NULL;
    }
}

void gp_name_held_ranges(struct gp_decoder *decoder) {
    size_t position = 0;
    for (struct waiting_range *range; (range = gp_pending_next(&decoder->ranges, &position));) {
        if (range->edges_at_begin < decoder->edge_count) {
            name_held_range(decoder, range);
        }
    }
}

void gp_free_held_ranges(struct gp_decoder *decoder) {
    size_t position = 0;
    for (struct waiting_range *range; (range = gp_pending_next(&decoder->ranges, &position));) {
        free(range->held_name);
    }
}

// One that reaches into a window is kept whole, with its true times.
static void write_if_whole(struct gp_decoder *decoder, struct waiting_range *range, uint64_t id) {
    if (!range->has_begun || !range->has_ended) {
        return;
    }
    if (range->edges_at_begin % 2 == 0 || range->edges_at_end > range->edges_at_begin) {
        name_held_range(decoder, range);
        struct gp_range_row row = ended_range(decoder, range, range->end_ns, range->end_thread);
        gp_write(decoder->writer, decoder->process, &row);
    }
    free(range->held_name);
    gp_pending_remove(&decoder->ranges, (int64_t)id);
}

void gp_decode_range_begin(struct gp_decoder *decoder, const struct gp_range_begin_message *begin,
                           const struct gp_envelope *envelope) {
    struct waiting_range *range =
        gp_pending_at(&decoder->ranges, (int64_t)begin->id, sizeof *range);
    if (!range) {
        decoder->refused++;
        return;
    }
    struct gp_mark_row mark = describe(decoder, &begin->annotation, envelope);
    range->row = GP_ROW(range, .start = mark.start, .thread = mark.thread, .domain = mark.domain,
                        .payload = mark.payload, .category = mark.category);
    range->edges_at_begin = begin->annotation.edge_count;
    free(range->held_name);
    range->held_name = NULL;
    if (range->edges_at_begin % 2 && range->edges_at_begin >= decoder->edge_count) {
        range->held_name = gp_envelope_copy(envelope, begin->annotation.domain_size, SIZE_MAX);
    } else {
        gp_name_range(decoder, envelope, begin->annotation.domain_size, &range->row);
    }
    range->has_begun = true;
    range->is_pushed = begin->is_pushed;
    write_if_whole(decoder, range, begin->id);
}

void gp_decode_range_end(struct gp_decoder *decoder, const struct gp_range_end_message *end,
                         const struct gp_envelope *envelope) {
    struct waiting_range *range = gp_pending_at(&decoder->ranges, (int64_t)end->id, sizeof *range);
    if (range) {
        range->end_ns = end->time_ns;
        range->end_thread = gp_decoder_thread(decoder, envelope->tid)->id;
        range->edges_at_end = end->edge_count;
        range->has_ended = true;
        write_if_whole(decoder, range, end->id);
    }
}

void gp_decode_range_count(struct gp_decoder *decoder, const struct gp_range_count_message *message,
                           const struct gp_envelope *envelope) {
    (void)envelope;
    const struct gp_range_count *count = &message->count;
    const struct waiting_range *range = gp_pending_find(&decoder->ranges, (int64_t)message->id);
    if (!range || !range->has_begun ||
        (uint64_t)count->event >= decoder->journal->event_names.count) {
        return;
    }
    const struct gp_range_row *open = &range->row;
    gp_write(decoder->writer, decoder->process,
             &GP_ROW(perf_count, .start = open->start,
                     .duration = gp_decoder_duration(decoder, open->start, message->time_ns),
                     .name = decoder->journal->event_names.items[count->event],
                     .thread = open->thread, .value = count->value, .enabled = count->enabled_ns,
                     .running = count->running_ns, .depth = GP_MAX(message->depth, 0),
                     .range = open->name, .domain = open->domain, .payload = open->payload));
}

void gp_visit_open_ranges(const struct gp_decoder *decoder, int64_t end_ns, gp_row_reader *visit,
                          void *context) {
    size_t position = 0;
    for (const struct waiting_range *range;
         (range = gp_pending_next(&decoder->ranges, &position));) {
        if (range->has_begun && !range->held_name) {
            struct gp_range_row row = ended_range(decoder, range, end_ns, range->row.thread);
            row.unfinished = 1;
            visit(context, GP_RANGE, decoder->process, &row);
        }
    }
}
