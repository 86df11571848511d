// Follows one process move by move, in several timelines at once: as recorded, and as it would have
// been with each set of fixes.
//
//     while (gp_walk_next(walk)) {
//         ...look at walk->move, and choose a timing for each timeline...
//         gp_walk_play(walk, timings);
//     }
#ifndef GPUPERF_EXPLAIN_WALK_H
#define GPUPERF_EXPLAIN_WALK_H

#include "move.h"

#define GP_MOST_TIMELINES 16
#define GP_EVENTS_KEPT 4096

// The thread of work whose call is not in the trace.
#define GP_NO_THREAD (-2)
// The source of a clock, if not a stream.
#define GP_FROM_HOST_FUNCTION (-2)

// One moment, in each timeline. The first is always the recorded one.
struct gp_clock {
    int32_t source; // The stream whose work ended then.
    int64_t ns[GP_MOST_TIMELINES];
};

static inline bool gp_clock_is_set(const struct gp_clock *clock) {
    return clock->ns[0] != GP_NEVER;
}

// Makes `clock` the later of the two, in each timeline.
void gp_clock_join(struct gp_clock *clock, const struct gp_clock *other, int timelines);

struct gp_gpu_state {
    int64_t device;
    int64_t multiprocessors;
    double link_rate;
    struct gp_clock all_done; // But for the latest work of the `unjoined` streams.
    GP_ARRAY(struct gp_stream_state *) unjoined;
    struct gp_clock blocking_done; // All work on the streams that the default stream waits for.
    struct gp_clock default_done;
    // The side streams that fixes move work to: for copies each way, and for all else.
    struct gp_clock sides[3];
};

struct gp_stream_state {
    int32_t id;
    struct gp_gpu_state *gpu;
    bool is_default;
    bool is_blocking;
    bool is_unjoined;
    size_t host;              // The first that fed it, plus one.
    struct gp_clock *barrier; // The GPU's clock by which it holds other streams up, or NULL.
    struct gp_clock done;
};

struct gp_host_state {
    struct gp_clock now; // The end of its last call.

    int64_t work_ns;
    struct gp_stream_state *stream; // The last that it used.
    struct gp_item copy;            // Its last.
    bool has_just_copied;
    int64_t copies_in_row;
    int64_t launches_in_row;
};

struct gp_event_state {
    int64_t event;
    struct gp_clock done;
};

struct gp_walk {
    const struct gp_setting *setting;
    const struct gp_process_setting *process;
    struct gp_feed feed;
    int timelines;
    bool has_seen_work;

    GP_ARRAY(struct gp_host_state *) hosts;
    GP_ARRAY(struct gp_stream_state *) streams;
    GP_ARRAY(struct gp_gpu_state *) gpus;
    size_t *host_of_thread; // Each is a position plus one, or 0. Indexed from GP_NO_THREAD.
    struct gp_stream_state **stream_of_id; // Indexed from GP_NONE.
    bool *has_run;                         // By text: whether a kernel of that name has.
    struct gp_event_state *events;         // A later event may displace an earlier one.

    struct gp_move move;
    struct gp_host_state *host;
    struct gp_stream_state *stream;
    // What the move's work follows besides its stream, and what its call waits for. Or NULL.
    const struct gp_clock *barrier;
    const struct gp_clock *inferred;
    const struct gp_clock *awaited;
};

struct gp_walk *gp_walk_create(const struct gp_setting *setting, struct gp_item_decoder *decoder,
                               struct gp_piece piece, int timelines);
void gp_walk_free(struct gp_walk *walk);

// False once no work is left.
bool gp_walk_next(struct gp_walk *walk);
// Takes a timing for each timeline but the first, which plays as it was recorded.
void gp_walk_play(struct gp_walk *walk, const struct gp_timing *const *timings);
// When the work of the host with the most of it has ended.
struct gp_clock gp_walk_finish(const struct gp_walk *walk);

// Between the files of the walk: works out the move's timings and what it waited for.
void gp_observe(struct gp_walk *walk);
struct gp_event_state *gp_event_slot(struct gp_walk *walk, int64_t event);

#endif
