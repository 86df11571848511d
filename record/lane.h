// The writing end of the transport: no lock, allocation or system call per message.
#ifndef GPUPERF_RECORD_LANE_H
#define GPUPERF_RECORD_LANE_H

#include "messages.h"
#include "transport.h"

// One writer at a time. Set the first three or four members, and leave the rest zero.
struct gp_lane {
    struct gp_shared *shared;
    size_t slab_count;
    uint32_t tid;
    bool is_patient; // Waits for room while the recorder is alive. Not for the target's threads.
    struct gp_slab *slab;
    uint32_t used;
};

// A message's text is `prefix` followed by `text`. Either may be NULL.
struct gp_outgoing {
    enum gp_message_type type;
    const void *body;
    size_t body_size;
    const char *prefix;
    const char *text;
    size_t text_size; // For a text of any bytes; 0 if it ends with a NUL.
    enum gp_loss_cause if_lost;
};

#define GP_MESSAGE_CASE(CONSTANT, name) , struct gp_##name##_message : GP_MESSAGE_##CONSTANT

// GP_OUTGOING(mark, .text = name, .if_lost = GP_LOSS_DETAIL_NO_ROOM), for a message struct `mark`.
#define GP_OUTGOING(message, ...)                                                   \
    (&(struct gp_outgoing){.type = _Generic((message)GP_MESSAGES(GP_MESSAGE_CASE)), \
                           .body = &(message),                                      \
                           .body_size = sizeof(message),                            \
                           __VA_ARGS__})

// Returns false, having counted the loss, if there is no room.
bool gp_lane_send(struct gp_lane *lane, const struct gp_outgoing *message);
// Gives the slab back. The lane may still be used.
void gp_lane_close(struct gp_lane *lane);

#endif
