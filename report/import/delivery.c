// Handling tokens costs about as much as parsing them, so the two overlap well.
#include "delivery.h"

// A parcel that held a huge string gives its memory back.
#define LARGEST_KEPT_TEXT (4 * GP_BLOCK_SIZE)

static void empty(struct gp_buffer *buffer) {
    if (buffer->capacity > LARGEST_KEPT_TEXT) {
        free(buffer->bytes);
        *buffer = (struct gp_buffer){0};
    }
    buffer->size = 0;
}

static bool unpack(const struct gp_delivery *delivery, struct gp_parcel *parcel) {
    gp_token_handler *handler = delivery->handler;
    void *context = delivery->context;
    const char *texts[] = {(const char *)parcel->text.bytes, (const char *)parcel->spellings.bytes};
    bool is_wanted = true;
    for (size_t i = 0; i < parcel->tokens.count && is_wanted; i++) {
        struct gp_packed_token packed = parcel->tokens.items[i];
        const char *text = packed.size ? texts[packed.is_spelled_out] + packed.offset : "";
        is_wanted =
            handler(context, &(struct gp_token){packed.type, packed.depth, {text, packed.size}});
    }
    parcel->tokens.count = 0;
    empty(&parcel->text);
    empty(&parcel->spellings);
    return is_wanted;
}

static void *unpack_all(void *context) {
    struct gp_delivery *delivery = context;
    for (int slot; (slot = gp_relay_take(&delivery->relay)) >= 0;) {
        if (!unpack(delivery, &delivery->slots[slot])) {
            delivery->is_refused = true;
            gp_relay_close(&delivery->relay);
            break;
        }
    }
    return NULL;
}

bool gp_deliver(struct gp_delivery *delivery, const void *text, size_t size) {
    gp_buffer_append(&delivery->filling.text, text, size);
    if (delivery->sent++ == 1) {
        gp_relay_start(&delivery->relay, unpack_all, delivery);
    }
    if (!delivery->relay.is_running) {
        delivery->is_refused = !unpack(delivery, &delivery->filling);
        return !delivery->is_refused;
    }
    int slot = gp_relay_claim(&delivery->relay);
    if (slot >= 0) {
        struct gp_parcel emptied = delivery->slots[slot];
        delivery->slots[slot] = delivery->filling;
        delivery->filling = emptied;
        gp_relay_publish(&delivery->relay);
    }
    return slot >= 0;
}

static void free_parcel(struct gp_parcel *parcel) {
    free(parcel->tokens.items);
    free(parcel->text.bytes);
    free(parcel->spellings.bytes);
}

bool gp_delivery_finish(struct gp_delivery *delivery) {
    gp_relay_finish(&delivery->relay);
    free_parcel(&delivery->filling);
    for (int slot = 0; slot < GP_RELAY_SLOTS; slot++) {
        free_parcel(&delivery->slots[slot]);
    }
    return !delivery->is_refused;
}
