// Carries tokens from the parser to their handler, a block's worth at a time. From the second block
// on, the handler runs on a thread of its own.
#ifndef GPUPERF_IMPORT_DELIVERY_H
#define GPUPERF_IMPORT_DELIVERY_H

#include "gpuperf/memory.h"
#include "relay.h"
#include "tokens.h"

struct gp_packed_token {
    uint32_t offset;
    uint32_t size;
    uint8_t type;
    uint8_t depth;
    bool is_spelled_out; // Its text is in `spellings`, having had escapes or been split.
};

struct gp_parcel {
    GP_ARRAY(struct gp_packed_token) tokens;
    struct gp_buffer text;
    struct gp_buffer spellings;
};

// Start one as {.handler = ..., .context = ...}.
struct gp_delivery {
    gp_token_handler *handler;
    void *context;
    struct gp_parcel filling;
    size_t sent;
    bool is_refused;
    struct gp_relay relay;
    struct gp_parcel slots[GP_RELAY_SLOTS];
};

// Sends the tokens of `filling`, with the text that their offsets are in. Returns false if the
// handler has given up.
bool gp_deliver(struct gp_delivery *delivery, const void *text, size_t size);
// Waits for the handler, and frees the delivery. Returns false if the handler gave up.
bool gp_delivery_finish(struct gp_delivery *delivery);

#endif
