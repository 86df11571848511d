// Devices, contexts and streams. Their descriptions may come after the work that uses them, so a
// stream is defined with what is known, and updated.
#include <stdio.h>

#include "decoder.h"

// CUPTI promises only that a stream's number is unique within its context.
static int64_t stream_key(uint32_t context, uint32_t number) {
    return (int64_t)((uint64_t)context << 32 | number);
}

int64_t gp_decoder_device(const struct gp_decoder *decoder, uint32_t ordinal) {
    return gp_map_get(&decoder->devices, ordinal, GP_NULL);
}

int64_t gp_decoder_context_device(const struct gp_decoder *decoder, uint32_t context) {
    return gp_decoder_device(decoder, gp_map_get(&decoder->context_ordinals, context, GP_NO_ID));
}

static struct gp_stream_row describe_stream(const struct gp_decoder *decoder, int64_t key) {
    uint32_t context = (uint64_t)key >> 32;
    uint32_t number = (uint32_t)key;
    return GP_ROW(stream, .id = gp_map_get(&decoder->streams, key, GP_NULL),
                  .process = decoder->process, .context = context, .number = number,
                  .device = gp_decoder_context_device(decoder, context),
                  .name = gp_map_get(&decoder->stream_names, number, GP_NULL),
                  .mode = gp_map_get(&decoder->stream_modes, key, GP_NULL));
}

// Updates the streams whose keys have those bits.
static void update_streams(struct gp_decoder *decoder, int64_t mask, int64_t bits) {
    for (size_t i = 0; i < decoder->streams.capacity; i++) {
        const struct gp_map_slot *slot = &decoder->streams.slots[i];
        if (slot->used && (slot->key & mask) == bits) {
            struct gp_stream_row row = describe_stream(decoder, slot->key);
            gp_note(decoder->writer, &row);
            gp_gpus_use(&decoder->journal->gpus, row.device, decoder->process);
        }
    }
}

static void place_context(struct gp_decoder *decoder, uint32_t context, uint32_t ordinal) {
    if (ordinal != GP_NO_ID && !gp_map_find(&decoder->context_ordinals, context)) {
        gp_map_set(&decoder->context_ordinals, context, ordinal);
        update_streams(decoder, stream_key(UINT32_MAX, 0), stream_key(context, 0));
    }
}

int64_t gp_decoder_stream(struct gp_decoder *decoder, uint32_t context, uint32_t number,
                          uint32_t ordinal) {
    if (number == GP_NO_ID) {
        return GP_NULL;
    }
    place_context(decoder, context, ordinal);
    int64_t key = stream_key(context, number);
    int64_t id = gp_map_get(&decoder->streams, key, GP_NULL);
    if (id == GP_NULL) {
        struct gp_stream_row row = describe_stream(decoder, key);
        id = gp_define(decoder->writer, &row);
        gp_map_set(&decoder->streams, key, id);
        gp_gpus_use(&decoder->journal->gpus, row.device, decoder->process);
    }
    return id;
}

// As nvidia-smi writes it. Returns false if it is unknown.
static bool spell_uuid(const uint8_t *uuid, char text[GP_UUID_SIZE]) {
    static const uint8_t unknown[16];
    char *out = stpcpy(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        out += snprintf(out, 4, "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
    return memcmp(uuid, unknown, sizeof unknown) != 0;
}

void gp_decode_device(struct gp_decoder *decoder, const struct gp_device_message *device,
                      const struct gp_envelope *envelope) {
    struct gp_device_row row = GP_ROW(
        device, .recording = decoder->journal->recording, .ordinal = device->ordinal,
        .compute_major = device->compute_major, .compute_minor = device->compute_minor,
        .memory = (int64_t)device->memory_bytes, .sm_count = device->sm_count,
        .warp_size = device->warp_size, .threads_per_sm = device->warps_per_sm * device->warp_size,
        .blocks_per_sm = device->blocks_per_sm, .registers_per_sm = device->registers_per_sm,
        .shared_per_sm = device->shared_per_sm, .threads_per_block = device->threads_per_block,
        .registers_per_block = device->registers_per_block,
        .shared_per_block = device->shared_per_block);
    char uuid[GP_UUID_SIZE];
    row.uuid = gp_writer_text(decoder->writer, spell_uuid(device->uuid, uuid) ? uuid : NULL);
    row.name = gp_decoder_label(decoder, envelope, 0, SIZE_MAX);
    if (device->ordinal != GP_NO_ID && !gp_map_find(&decoder->devices, device->ordinal)) {
        gp_map_set(&decoder->devices, device->ordinal, gp_define(decoder->writer, &row));
        gp_gpus_add(&decoder->journal->gpus, row.id, uuid);
        update_streams(decoder, 0, 0);
    }
}

void gp_decode_context(struct gp_decoder *decoder, const struct gp_context_message *context,
                       const struct gp_envelope *envelope) {
    (void)envelope;
    place_context(decoder, context->context, context->device);
}

void gp_decode_stream(struct gp_decoder *decoder, const struct gp_stream_message *stream,
                      const struct gp_envelope *envelope) {
    int64_t key = stream_key(stream->context, stream->stream);
    int64_t *mode = gp_map_at(&decoder->stream_modes, key, GP_NULL);
    // The default stream is described twice, and only its context knows what it is.
    if (*mode != gp_writer_text(decoder->writer, GP_STREAM_LEGACY)) {
        *mode = gp_decoder_label(decoder, envelope, 0, SIZE_MAX);
    }
    struct gp_stream_row row = describe_stream(decoder, key);
    if (row.id != GP_NULL) {
        gp_note(decoder->writer, &row);
    }
}

void gp_decode_stream_name(struct gp_decoder *decoder, const struct gp_stream_name_message *named,
                           const struct gp_envelope *envelope) {
    uint32_t number = (uint32_t)named->stream;
    gp_map_set(&decoder->stream_names, number, gp_decoder_label(decoder, envelope, 0, SIZE_MAX));
    update_streams(decoder, stream_key(0, UINT32_MAX), number);
}

// A device whose description was lost still keeps its work apart from the others'.
void gp_finish_devices(struct gp_decoder *decoder) {
    size_t described = decoder->devices.count;
    for (size_t i = 0; i < decoder->context_ordinals.capacity; i++) {
        const struct gp_map_slot *slot = &decoder->context_ordinals.slots[i];
        if (slot->used && !gp_map_find(&decoder->devices, slot->value)) {
            struct gp_device_row row =
                GP_ROW(device, .recording = decoder->journal->recording, .ordinal = slot->value);
            gp_map_set(&decoder->devices, slot->value, gp_define(decoder->writer, &row));
        }
    }
    if (decoder->devices.count > described) {
        update_streams(decoder, 0, 0);
    }
    gp_gpus_leave(&decoder->journal->gpus, decoder->process);
}
