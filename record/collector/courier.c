// Sends through one lane, and waits for room for as long as there is a recorder.
#include "collector.h"

#define RETRY_NS GP_MILLISECOND
// Asking costs a connection, which a stopped recorder leaves queued.
#define ASK_PERIOD_NS GP_SECOND

static bool send_or_wait(struct gp_lane *lane, const struct gp_outgoing *message,
                         void (*beat)(void *context), void *context) {
    int64_t ask_ns = 0;
    while (link_is_open()) {
        if (lane->shared != collector.link.shared) {
            *lane = (struct gp_lane){.shared = collector.link.shared,
                                     .slab_count = collector.link.slab_count,
                                     .is_patient = true};
        }
        if (gp_lane_send(lane, message)) {
            return true;
        }
        if (beat) {
            beat(context);
        }
        if (gp_now_ns() >= ask_ns) {
            if (link_recorder_is_gone()) {
                collector.link.shared->should_stop = true;
                return false;
            }
            ask_ns = gp_now_ns() + ASK_PERIOD_NS;
        }
        struct timespec pause = gp_timespec(RETRY_NS);
        nanosleep(&pause, NULL);
    }
    return false;
}

bool courier_send_beating(const struct gp_outgoing *message, void (*beat)(void *context),
                          void *context) {
    pthread_mutex_lock(&collector.courier.lock);
    bool is_sent = send_or_wait(&collector.courier.lane, message, beat, context);
    pthread_mutex_unlock(&collector.courier.lock);
    return is_sent;
}

bool courier_send(const struct gp_outgoing *message) {
    return courier_send_beating(message, NULL, NULL);
}

bool courier_send_cubin(uint64_t id, const void *bytes, size_t size) {
    bool is_sent = true;
    for (size_t offset = 0; is_sent && offset < size; offset += GP_LONGEST_PIECE) {
        struct gp_cubin_message piece = {id, size, offset};
        size_t left = size - offset;
        is_sent = courier_send(
            GP_OUTGOING(piece, .text = (const char *)bytes + offset,
                        .text_size = left < GP_LONGEST_PIECE ? left : GP_LONGEST_PIECE));
    }
    return is_sent;
}
