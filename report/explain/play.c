// Moves every clock on by one move, in each timeline, by the rules in struct gp_timing.
#include "walk.h"

#include "scan/arithmetic.h"

// A launch that finds room in the queue takes no longer than this.
#define UNHINDERED_CALL_NS (8 * GP_MICROSECOND)

static inline int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// Makes `clock` the later of the two, in each timeline.
static inline void join(struct gp_clock *clock, const struct gp_clock *other, int timelines) {
    bool is_set = clock->is_set;
    clock->is_set = true;
    clock->source = !is_set || other->ns[0] >= clock->ns[0] ? other->source : clock->source;
    for (int line = 0; line < timelines; line++) {
        clock->ns[line] = later(is_set ? clock->ns[line] : GP_NULL, other->ns[line]);
    }
}

static struct gp_clock *side_stream(struct gp_walk *walk) {
    struct gp_clock *side = &walk->stream->gpu->sides[walk->move.work.facts & GP_CROSSES_LINK];
    for (int line = 0; !side->is_set && line < walk->timelines; line++) {
        side->ns[line] = GP_NULL;
    }
    side->is_set = true;
    return side;
}

static inline int64_t start_of_work(const struct gp_walk *walk, const struct gp_timing *timing,
                                    int line, int64_t call_start_ns) {
    const struct gp_move *move = &walk->move;
    int64_t ready_ns = walk->stream->done.is_set ? walk->stream->done.ns[line] : GP_NULL;
    if (walk->barrier && timing->placement != GP_OFF_DEFAULT_STREAM) {
        ready_ns = later(ready_ns, walk->barrier->ns[line]);
    }
    if (walk->inferred) {
        ready_ns = later(ready_ns, walk->inferred->ns[line]);
    }
    int64_t queued_ns = ready_ns == GP_NULL ? GP_NULL : ready_ns + timing->queue_ns;
    if (!gp_has_own_call(move)) {
        return queued_ns == GP_NULL ? move->work.start_ns : queued_ns;
    }
    return later(queued_ns, call_start_ns + timing->latency_ns);
}

// Sets when the work ends, and returns when the rest of its stream may go on.
static int64_t play_aside(struct gp_walk *walk, const struct gp_timing *timing, int line,
                          int64_t start_ns, int64_t *end_ns) {
    int64_t *side_ns = &side_stream(walk)->ns[line];
    bool is_early = timing->placement == GP_AHEAD && *side_ns != GP_NULL;
    *side_ns = (is_early ? *side_ns : later(start_ns, *side_ns)) + timing->work_ns;
    *end_ns = *side_ns;
    int64_t free_ns = start_ns - later(timing->queue_ns, 0);
    free_ns = walk->stream->done.is_set ? later(free_ns, walk->stream->done.ns[line]) : start_ns;
    return timing->placement == GP_AHEAD ? later(free_ns, *end_ns) : free_ns;
}

// What the default stream holds up is unchanged in the timelines where the work has left it.
static void bar_other_streams(struct gp_walk *walk, const struct gp_timing *const *timings,
                              const struct gp_clock *passed) {
    struct gp_clock *done = &walk->stream->gpu->default_done;
    for (int line = 0; line < walk->timelines; line++) {
        if (timings[line]->placement != GP_OFF_DEFAULT_STREAM) {
            done->ns[line] = passed->ns[line];
        } else if (!done->is_set) {
            done->ns[line] = walk->host->now.ns[line];
        }
    }
    done->is_set = true;
    done->source = passed->source;
}

// `passed` is when the rest of the stream may go on, which is when the work has ended unless it has
// been moved aside.
static inline void end_work(struct gp_walk *walk, const struct gp_clock *passed,
                            const struct gp_clock *ended, int timelines) {
    struct gp_stream_state *stream = walk->stream;
    join(&stream->done, passed, timelines);
    join(&stream->gpu->all_done, passed, timelines);
    join(&walk->host->work_done, ended, timelines);
    if (stream->is_blocking) {
        join(&stream->gpu->blocking_done, passed, timelines);
    }
    walk->host->work_ns = gp_add_capped(walk->host->work_ns, walk->move.recorded.work_ns);
}

static inline int32_t source_of(const struct gp_walk *walk) {
    return walk->move.work.kind == GP_CALLBACK ? GP_FROM_HOST_FUNCTION : walk->stream->id;
}

static void play_work(struct gp_walk *walk, const struct gp_timing *const *timings,
                      struct gp_clock *passed) {
    struct gp_clock ended = {0};
    ended.source = passed->source = source_of(walk);
    for (int line = 0; line < walk->timelines; line++) {
        const struct gp_timing *timing = timings[line];
        int64_t start_ns =
            start_of_work(walk, timing, line, walk->host->now.ns[line] + timing->gap_ns);
        passed->ns[line] = ended.ns[line] = start_ns + timing->work_ns;
        if (timing->placement >= GP_AHEAD) {
            passed->ns[line] = play_aside(walk, timing, line, start_ns, &ended.ns[line]);
        }
    }
    end_work(walk, passed, &ended, walk->timelines);
    if (walk->stream->is_default) {
        bar_other_streams(walk, timings, passed);
    }
}

static void play_call(struct gp_walk *walk, const struct gp_timing *const *timings,
                      const int64_t *awaited_ns) {
    int64_t *now_ns = walk->host->now.ns;
    for (int line = 0; line < walk->timelines; line++) {
        const struct gp_timing *timing = timings[line];
        int64_t start_ns = now_ns[line] + timing->gap_ns;
        now_ns[line] = start_ns + timing->call_ns;
        if (timing->waiting == GP_WAITS) {
            now_ns[line] = later(now_ns[line], awaited_ns[line] + timing->wake_ns);
        } else if (timing->waiting == GP_IS_THROTTLED) {
            int64_t freed_ns =
                later(start_ns + UNHINDERED_CALL_NS, awaited_ns[line] + timing->wake_ns);
            now_ns[line] = GP_MIN(now_ns[line], freed_ns);
        }
    }
}

static void play_event(struct gp_walk *walk, const struct gp_move *move) {
    if ((move->action != GP_MARKS_STREAM && move->action != GP_JOINS_STREAM) || !walk->stream ||
        move->event == GP_NULL) {
        return;
    }
    struct gp_event_state *slot = gp_event_slot(walk, move->event);
    if (move->action == GP_MARKS_STREAM) {
        *slot = (struct gp_event_state){move->event, walk->stream->done};
    } else if (slot->event == move->event && slot->done.is_set) {
        join(&walk->stream->done, &slot->done, walk->timelines);
    }
}

void gp_walk_play(struct gp_walk *walk, const struct gp_timing *const *timings) {
    const struct gp_move *move = &walk->move;
    // The work may move the very clock that the call waits for.
    int64_t awaited_ns[GP_MOST_TIMELINES];
    for (int line = 0; line < walk->timelines; line++) {
        awaited_ns[line] = walk->awaited ? walk->awaited->ns[line] : 0;
    }
    struct gp_clock passed = {0};
    if (move->has_work) {
        play_work(walk, timings, &passed);
    }
    if (gp_has_own_call(move)) {
        play_call(walk, timings, move->has_work && !walk->awaited ? passed.ns : awaited_ns);
    }
    play_event(walk, move);
}

void gp_walk_play_recorded(struct gp_walk *walk) {
    const struct gp_move *move = &walk->move;
    if (move->has_work) {
        struct gp_clock ended;
        ended.source = source_of(walk);
        ended.ns[0] = move->work.end_ns;
        end_work(walk, &ended, &ended, 1);
        if (walk->stream->is_default) {
            bar_other_streams(walk, (const struct gp_timing *[]){&move->recorded}, &ended);
        }
    }
    if (gp_has_own_call(move)) {
        walk->host->now.ns[0] = move->end_ns;
    }
    play_event(walk, move);
}
