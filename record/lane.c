// Claims slabs, and copies messages into them.
#include "lane.h"

#include "gpuperf/clock.h"

// A recorder that has been silent for this long is stalled or dead, and not worth waiting for.
#define PATIENCE_NS (500 * GP_MILLISECOND)
#define RETRY_NS (200 * GP_MICROSECOND)

void gp_lane_close(struct gp_lane *lane) {
    if (lane->slab) {
        size_t number = lane->slab - lane->shared->slabs;
        atomic_store(&lane->shared->slab_states[number], GP_SLAB_CLOSED);
        lane->slab = NULL;
    }
}

// Always the lowest free slab, so that a quiet program touches few pages.
static bool claim_slab(struct gp_lane *lane) {
    struct gp_shared *shared = lane->shared;
    // CUPTI's records come in bursts, and idle threads keep their slabs. So neither may take all.
    size_t reserved = lane->slab_count / 8;
    size_t first = lane->is_patient ? 0 : reserved;
    for (size_t number = first; number < first + lane->slab_count - reserved; number++) {
        _Atomic uint8_t *state = &shared->slab_states[number];
        uint8_t expected = GP_SLAB_FREE;
        if (atomic_load_explicit(state, memory_order_relaxed) == GP_SLAB_FREE &&
            atomic_compare_exchange_strong(state, &expected, GP_SLAB_CLAIMED)) {
            lane->slab = &shared->slabs[number];
            lane->slab->tid = lane->tid;
            lane->slab->sequence = atomic_fetch_add(&shared->next_sequence, 1);
            lane->used = 0;
            atomic_store(&lane->slab->used, 0);
            atomic_store(state, GP_SLAB_OPEN);
            return true;
        }
    }
    return false;
}

static bool make_room(struct gp_lane *lane) {
    gp_lane_close(lane);
    int64_t deadline_ns = lane->is_patient ? gp_now_ns() + 2 * PATIENCE_NS : 0;
    while (!claim_slab(lane)) {
        int64_t silent_from_ns = atomic_load(&lane->shared->heartbeat_ns) + PATIENCE_NS;
        if (!deadline_ns ||
            gp_now_ns() > (deadline_ns < silent_from_ns ? deadline_ns : silent_from_ns)) {
            return false;
        }
        struct timespec pause = gp_timespec(RETRY_NS);
        nanosleep(&pause, NULL);
    }
    return true;
}

struct span {
    const char *bytes;
    size_t size;
};

static unsigned char *append(unsigned char *at, const void *bytes, size_t size) {
    return size ? mempcpy(at, bytes, size) : at;
}

static bool publish(struct gp_lane *lane, const struct gp_outgoing *message, uint32_t earlier_size,
                    struct span first, struct span second) {
    struct gp_message_header header = {message->type, first.size + second.size, earlier_size};
    uint32_t size = gp_padded(sizeof header + message->body_size + header.text_size);
    if ((!lane->slab || lane->used + size > sizeof lane->slab->messages) && !make_room(lane)) {
        return false;
    }
    unsigned char *at = append(lane->slab->messages + lane->used, &header, sizeof header);
    at = append(at, message->body, message->body_size);
    at = append(at, first.bytes, first.size);
    append(at, second.bytes, second.size);
    lane->used += size;
    atomic_store_explicit(&lane->slab->used, lane->used, memory_order_release);
    return true;
}

static bool publish_pieces(struct gp_lane *lane, struct span text, size_t offset) {
    for (size_t done = 0; done < text.size; done += GP_LONGEST_PIECE) {
        size_t left = text.size - done;
        struct span part = {text.bytes + done, left < GP_LONGEST_PIECE ? left : GP_LONGEST_PIECE};
        struct gp_piece_message piece = {.offset = offset + done};
        if (!publish(lane, GP_OUTGOING(piece), 0, part, (struct span){0})) {
            return false;
        }
    }
    return true;
}

static struct span span_of(const char *text) {
    return (struct span){text, text ? strnlen(text, GP_LONGEST_TEXT / 2) : 0};
}

bool gp_lane_send(struct gp_lane *lane, const struct gp_outgoing *message) {
    struct span prefix = span_of(message->prefix);
    struct span text = message->text_size ? (struct span){message->text, message->text_size}
                                          : span_of(message->text);
    bool is_sent;
    if (prefix.size + text.size <= GP_LONGEST_PIECE) {
        is_sent = publish(lane, message, 0, prefix, text);
    } else {
        is_sent = publish_pieces(lane, prefix, 0) && publish_pieces(lane, text, prefix.size) &&
                  publish(lane, message, prefix.size + text.size, span_of(NULL), span_of(NULL));
    }
    if (!is_sent) {
        atomic_fetch_add(&lane->shared->losses[message->if_lost], 1);
    }
    return is_sent;
}
