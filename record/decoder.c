// Splits a slab's bytes into messages, and decodes those that describe the process itself.
#include "decoder.h"

#include "access/accesses.h"
#include "gpuperf/text.h"

// GPU times are mapped onto the CPU's clock, and can be a little off.
#define CLOCK_SLACK_NS (10 * GP_SECOND)

void gp_decoder_start(struct gp_decoder *decoder, struct gp_journal *journal, int64_t process) {
    *decoder = (struct gp_decoder){.journal = journal,
                                   .writer = journal->writer,
                                   .process = process,
                                   .window = GP_ROW(window),
                                   .latest_correlation = GP_NULL};
    decoder->stacks = gp_call_stacks_create(journal->writer, process, journal->symbolizer);
    decoder->names = gp_allocate(GP_NAME_SLOTS, sizeof *decoder->names);
    for (size_t slot = 0; slot < GP_NAME_SLOTS; slot++) {
        decoder->names[slot].text = GP_NULL;
        decoder->names[slot].shape = GP_NULL;
    }
}

static int64_t define_text(struct gp_decoder *decoder, const struct gp_envelope *envelope,
                           size_t from, size_t size, bool is_leased) {
    if (!envelope->text || from > envelope->text_size) {
        return GP_NULL;
    }
    size = GP_MIN(size, envelope->text_size - from);
    return (is_leased ? gp_writer_lease_bytes : gp_writer_bytes)(decoder->writer,
                                                                 envelope->text + from, size);
}

int64_t gp_decoder_text(struct gp_decoder *decoder, const struct gp_envelope *envelope, size_t from,
                        size_t size) {
    return define_text(decoder, envelope, from, size, false);
}

int64_t gp_decoder_name(struct gp_decoder *decoder, const struct gp_envelope *envelope, size_t from,
                        size_t size) {
    return define_text(decoder, envelope, from, size, true);
}

int64_t gp_decoder_label(struct gp_decoder *decoder, const struct gp_envelope *envelope,
                         size_t from, size_t size) {
    bool is_empty = size == 0 || from >= envelope->text_size;
    return is_empty ? GP_NULL : gp_decoder_text(decoder, envelope, from, size);
}

int64_t gp_decoder_time(const struct gp_decoder *decoder, int64_t time_ns) {
    bool is_possible = time_ns > 0 && time_ns >= decoder->journal->start_ns - CLOCK_SLACK_NS &&
                       time_ns <= decoder->journal->now_ns + CLOCK_SLACK_NS;
    return is_possible ? time_ns : GP_NULL;
}

int64_t gp_decoder_duration(const struct gp_decoder *decoder, int64_t start_ns, int64_t end_ns) {
    bool is_timed = gp_decoder_time(decoder, start_ns) != GP_NULL &&
                    gp_decoder_time(decoder, end_ns) != GP_NULL && end_ns >= start_ns;
    return is_timed ? end_ns - start_ns : GP_NULL;
}

// CUPTI's ids wrap at 32 bits. Taking the nearest 64-bit value tolerates any order of arrival.
int64_t gp_decoder_correlation(struct gp_decoder *decoder, uint32_t id) {
    if (id == 0) {
        return GP_NULL;
    }
    int64_t latest = decoder->latest_correlation == GP_NULL ? id : decoder->latest_correlation;
    int64_t widened = latest + (int32_t)(id - (uint32_t)latest);
    decoder->latest_correlation = GP_MAX(latest, widened);
    return widened;
}

struct gp_decoded_thread *gp_decoder_thread(struct gp_decoder *decoder, uint32_t tid) {
    size_t position = *gp_map_at(&decoder->thread_positions, tid, (int64_t)decoder->threads.count);
    if (position == decoder->threads.count) {
        struct gp_decoded_thread thread = {
            .id = GP_NULL, .tid = tid, .open_call = GP_ROW(api), .inner_call = GP_ROW(api)};
        if (tid) {
            thread.id = gp_roster_thread(decoder->journal, decoder->process, (pid_t)tid);
        }
        GP_PUSH(decoder->threads, thread);
    }
    return &decoder->threads.items[position];
}

void gp_decode_piece(struct gp_decoder *decoder, const struct gp_piece_message *piece,
                     const struct gp_envelope *envelope) {
    struct gp_buffer *text = &gp_decoder_thread(decoder, envelope->tid)->long_text;
    if (piece->offset != text->size) {
        text->size = 0;
    }
    if (piece->offset == text->size && text->size + envelope->text_size <= GP_LONGEST_TEXT) {
        gp_buffer_append(text, envelope->text, envelope->text_size);
    }
}

char *gp_envelope_copy(const struct gp_envelope *envelope, size_t from, size_t size) {
    from = GP_MIN(from, envelope->text_size);
    size = GP_MIN(size, envelope->text_size - from);
    return gp_format("%.*s", (int)size, size ? envelope->text + from : "");
}

void gp_decode_name(struct gp_decoder *decoder, const struct gp_name_message *name,
                    const struct gp_envelope *envelope) {
    if (name->slot < GP_NAME_SLOTS) {
        char *symbol = gp_envelope_copy(envelope, 0, SIZE_MAX);
        char *demangled = gp_demangle(symbol);
        decoder->names[name->slot].text =
            *symbol ? gp_writer_lease_text(decoder->writer, demangled) : GP_NULL;
        free(demangled);
        free(symbol);
    }
}

void gp_decode_property(struct gp_decoder *decoder, const struct gp_property_message *property,
                        const struct gp_envelope *envelope) {
    char *name = gp_envelope_copy(envelope, 0, property->name_size);
    char *value = gp_envelope_copy(envelope, property->name_size, SIZE_MAX);
    gp_journal_property(decoder->journal, decoder->process, name, value);
    free(name);
    free(value);
}

void gp_decode_notice(struct gp_decoder *decoder, const struct gp_notice_message *notice,
                      const struct gp_envelope *envelope) {
    char *topic = gp_envelope_copy(envelope, 0, notice->topic_size);
    char *message = gp_envelope_copy(envelope, notice->topic_size, SIZE_MAX);
    gp_journal_notice(decoder->journal, decoder->process, gp_decoder_time(decoder, notice->time_ns),
                      topic, notice->is_partial, "%s", message);
    free(topic);
    free(message);
}

void gp_decode_thread(struct gp_decoder *decoder, const struct gp_thread_message *message,
                      const struct gp_envelope *envelope) {
    struct gp_thread_row update =
        GP_ROW(thread, .id = gp_decoder_thread(decoder, message->tid)->id);
    if (update.id == GP_NULL) {
        return;
    }
    gp_roster_name_thread(decoder->journal, update.id,
                          message->name_size && envelope->text_size
                              ? gp_decoder_name(decoder, envelope, 0, message->name_size)
                              : GP_NULL,
                          message->is_from_nvtx);
    update.driver_stage = gp_decoder_label(decoder, envelope, message->name_size, SIZE_MAX);
    if (update.driver_stage != GP_NULL) {
        gp_note(decoder->writer, &update);
    }
}

static void dispatch(struct gp_decoder *decoder, enum gp_message_type type, const void *body,
                     const struct gp_envelope *envelope) {
#define CASE(CONSTANT, name)                       \
    case GP_MESSAGE_##CONSTANT:                    \
        gp_decode_##name(decoder, body, envelope); \
        break;
    switch (type) {
        GP_MESSAGES(CASE)
    default:
        break;
    }
}

// Returns the message's size, or 0 if it is malformed.
static size_t decode_one(struct gp_decoder *decoder, uint32_t tid, const char *bytes, size_t size) {
#define BODY_SIZE(CONSTANT, name) sizeof(struct gp_##name##_message),
    static const size_t body_sizes[] = {GP_MESSAGES(BODY_SIZE)};
    const struct gp_message_header *header = (const struct gp_message_header *)bytes;
    if (size < sizeof *header || header->type >= GP_MESSAGE_TYPE_COUNT) {
        return 0;
    }
    size_t text_offset = sizeof *header + body_sizes[header->type];
    size_t message_size = gp_padded(text_offset + header->text_size);
    if (message_size > size || (header->type == GP_MESSAGE_PIECE && header->earlier_size)) {
        return 0;
    }
    struct gp_envelope envelope = {tid, bytes + text_offset, header->text_size};
    if (header->earlier_size) {
        struct gp_buffer *text = &gp_decoder_thread(decoder, tid)->long_text;
        bool is_whole = text->size == header->earlier_size;
        envelope.text = is_whole ? (const char *)text->bytes : NULL;
        envelope.text_size = is_whole ? text->size : 0;
        text->size = 0;
    }
    dispatch(decoder, header->type, header + 1, &envelope);
    return message_size;
}

void gp_decoder_read(void *context, uint32_t tid, const void *messages, size_t size) {
    struct gp_decoder *decoder = context;
    decoder->journal->now_ns = gp_now_ns(); // We may have been stopped since the last slab.
    for (size_t at = 0; at < size;) {
        size_t message_size = decode_one(decoder, tid, (const char *)messages + at, size - at);
        if (!message_size) {
            decoder->malformed++;
            return;
        }
        at += message_size;
    }
}

static void release(struct gp_decoder *decoder) {
    struct gp_map *maps[] = {
        &decoder->thread_positions, &decoder->devices,      &decoder->context_ordinals,
        &decoder->streams,          &decoder->stream_modes, &decoder->stream_names,
        &decoder->events,           &decoder->categories,   &decoder->functions};
    for (size_t i = 0; i < GP_COUNT_OF(maps); i++) {
        gp_map_free(maps[i]);
    }
    for (size_t i = 0; i < decoder->threads.count; i++) {
        free(decoder->threads.items[i].long_text.bytes);
    }
    gp_pending_free(&decoder->work);
    gp_free_held_ranges(decoder);
    gp_pending_free(&decoder->ranges);
    gp_pending_free(&decoder->callbacks);
    free(decoder->threads.items);
    free(decoder->externals);
    free(decoder->names);
}

static void write_row(void *writer, enum gp_kind kind, int64_t process, const void *row) {
    gp_writer_add(writer, kind, process, row);
}

void gp_decoder_finish(struct gp_decoder *decoder, int64_t end_ns, bool all_work_came) {
    if (!all_work_came) {
        gp_finish_work(decoder);
    }
    gp_finish_calls(decoder);
    gp_visit_open_callbacks(decoder, write_row, decoder->writer);
    gp_visit_open_ranges(decoder, end_ns, write_row, decoder->writer);
    gp_finish_accesses(decoder);
    gp_finish_devices(decoder);
    gp_journal_loss(decoder->journal, decoder->process,
                    "the program overwrote the collector's memory",
                    decoder->malformed ? GP_NULL : 0);
    gp_journal_loss(decoder->journal, decoder->process,
                    "too many ranges or callbacks were open at once", decoder->refused);
    release(decoder);
}
