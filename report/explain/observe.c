// Reads from the recorded times what a move waited for, and so which of its delays were its own.
#include "walk.h"

// The host's clock and the GPU's disagree by up to this.
#define SKEW_NS (20 * GP_MICROSECOND)
// Work that follows other work this closely was waiting for it.
#define CLOSE_BEHIND_NS 2500
#define SIGNAL_NS (15 * GP_MICROSECOND)
#define USUAL_LATENCY_NS (8 * GP_MICROSECOND)
#define SHORTEST_LATENCY_NS 2000
// With this much work queued, a slow launch was waiting for room in the queue.
#define DEEP_QUEUE_NS GP_MILLISECOND
#define STREAMS_SEARCHED 64

static enum gp_obstacle obstacle_of(const struct gp_walk *walk, const struct gp_clock *clock) {
    if (clock->source == GP_FROM_HOST_FUNCTION) {
        return GP_HOST_FUNCTION;
    }
    return walk->stream && clock->source == walk->stream->id ? GP_OWN_STREAM : GP_OTHER_STREAM;
}

static void follow(struct gp_walk *walk, const struct gp_clock *clock) {
    if (clock->ns[0] > walk->move.ready_ns) {
        walk->move.ready_ns = clock->ns[0];
        walk->move.obstacle = obstacle_of(walk, clock);
    }
}

// The default stream waits for the blocking streams, and they for it.
static void find_barrier(struct gp_walk *walk, struct gp_move *move) {
    const struct gp_stream_state *stream = walk->stream;
    const struct gp_clock *barrier =
        stream->is_default ? &stream->gpu->blocking_done : &stream->gpu->default_done;
    if (stream->barrier && gp_clock_is_set(barrier) && barrier->ns[0] <= move->work.start_ns) {
        int64_t free_ns = GP_MAX(move->ready_ns, move->issued_ns);
        move->barred_ns = GP_MAX(barrier->ns[0] - free_ns, 0);
        walk->barrier = barrier;
        follow(walk, barrier);
    }
}

// Many traces do not record events. Work that nothing else explains, and that starts just as
// another stream's ends, is taken to have waited for that.
static void infer_dependency(struct gp_walk *walk, const struct gp_move *move) {
    for (size_t i = 0; i < GP_MIN(walk->streams.count, STREAMS_SEARCHED); i++) {
        const struct gp_clock *done = &walk->streams.items[i]->done;
        if (done->ns[0] > move->ready_ns && done->ns[0] <= move->work.start_ns &&
            done->ns[0] > move->work.start_ns - SIGNAL_NS) {
            walk->inferred = done;
            follow(walk, done);
        }
    }
}

static bool is_blocking_copy(const struct gp_move *move) {
    if ((move->action != GP_COPIES && move->action != GP_SETS) || move->continues ||
        (move->is_async && !(move->work.facts & GP_PAGEABLE))) {
        return false;
    }
    // Sets and copies within the GPU seldom block, and on an idle GPU they overlap their calls
    // anyway.
    if (!(move->work.facts & GP_CROSSES_LINK)) {
        return move->end_ns >= move->work.end_ns &&
               move->work.end_ns > move->begin_ns + GP_LONGEST_LATENCY_NS;
    }
    return (move->end_ns > move->work.start_ns ||
            (move->ready_ns > move->begin_ns && move->end_ns > move->ready_ns));
}

static void observe_work(struct gp_walk *walk, struct gp_move *move) {
    struct gp_timing *timing = &move->recorded;
    int64_t start_ns = move->work.start_ns;
    bool has_call = gp_has_own_call(move);
    timing->work_ns = gp_length_ns(&move->work);
    move->issued_ns = has_call ? GP_MIN(move->end_ns, start_ns) : GP_NULL;
    follow(walk, &walk->stream->done);
    if (has_call) {
        find_barrier(walk, move);
    }
    if (is_blocking_copy(move)) {
        timing->waiting = GP_WAITS;
        move->issued_ns = GP_MIN(move->begin_ns, start_ns);
    } else if (!move->continues &&
               GP_MAX(move->ready_ns, move->issued_ns) < start_ns - GP_LONGEST_LATENCY_NS) {
        infer_dependency(walk, move);
    }
    bool follows = move->ready_ns != GP_NEVER;
    int64_t behind_ns = follows ? start_ns - move->ready_ns : GP_QUEUE_GAP_NS;
    bool was_queued = follows && (behind_ns <= CLOSE_BEHIND_NS ||
                                  move->ready_ns > move->issued_ns + USUAL_LATENCY_NS);
    move->is_host_late = has_call && !was_queued;
    timing->queue_ns = move->is_host_late ? GP_MIN(behind_ns, GP_QUEUE_GAP_NS) : behind_ns;
    if (has_call) {
        int64_t usual_ns = move->issued_ns + USUAL_LATENCY_NS / 2;
        timing->latency_ns = (was_queued ? GP_MIN(start_ns, usual_ns) : start_ns) - move->begin_ns;
    }
}

static const struct gp_clock *all_done(struct gp_gpu_state *gpu, int timelines) {
    while (gpu->unjoined.count) {
        struct gp_stream_state *stream = gpu->unjoined.items[--gpu->unjoined.count];
        gp_clock_join(&gpu->all_done, &stream->done, timelines);
        stream->is_unjoined = false;
    }
    return &gpu->all_done;
}

static const struct gp_clock *awaited_by(struct gp_walk *walk, const struct gp_move *move) {
    if (move->action == GP_AWAITS_EVENT && move->event != GP_NULL) {
        const struct gp_event_state *slot = gp_event_slot(walk, move->event);
        if (slot->event == move->event && gp_clock_is_set(&slot->done)) {
            return &slot->done;
        }
    }
    if (!walk->stream) {
        return NULL;
    }
    struct gp_gpu_state *gpu = walk->stream->gpu;
    if (move->action == GP_AWAITS_DEVICE || (move->action == GP_FREES && !move->is_async)) {
        return all_done(gpu, walk->timelines);
    }
    if (move->action != GP_AWAITS_STREAM && move->action != GP_AWAITS_EVENT) {
        return NULL;
    }
    const struct gp_clock *own = &walk->stream->done;
    bool waits_for_others = walk->stream->is_default && gpu->blocking_done.ns[0] > own->ns[0] &&
                            gpu->blocking_done.ns[0] <= move->end_ns;
    return waits_for_others ? &gpu->blocking_done : own;
}

static void wait_until(struct gp_move *move, int64_t until_ns) {
    struct gp_timing *timing = &move->recorded;
    timing->waiting = GP_WAITS;
    if (until_ns <= move->begin_ns) {
        timing->wake_ns = GP_MIN(timing->call_ns, GP_QUICK_CALL_NS);
        return;
    }
    move->waited_ns = GP_MIN(until_ns, move->end_ns) - move->begin_ns;
    timing->wake_ns = move->end_ns - until_ns;
    timing->call_ns = GP_MIN(timing->call_ns, GP_MAX(timing->wake_ns, GP_QUICK_CALL_NS));
}

static void throttle(struct gp_walk *walk, struct gp_move *move, const struct gp_clock *clock) {
    walk->awaited = clock;
    move->recorded.waiting = GP_IS_THROTTLED;
    move->recorded.wake_ns = move->end_ns - clock->ns[0];
}

static void observe_call(struct gp_walk *walk, struct gp_move *move) {
    move->recorded.gap_ns = move->begin_ns - walk->host->now.ns[0];
    move->recorded.call_ns = move->end_ns - move->begin_ns;
    if (move->recorded.waiting == GP_WAITS) {
        wait_until(move, move->work.end_ns);
    } else if (move->has_work || (walk->stream && GP_ACTION(move->action) & GP_ONLY_ORDERS)) {
        const struct gp_clock *done = &walk->stream->done;
        if (done->ns[0] > move->end_ns + DEEP_QUEUE_NS) {
            throttle(walk, move, done);
        }
    } else if ((walk->awaited = awaited_by(walk, move)) && gp_clock_is_set(walk->awaited)) {
        move->obstacle = obstacle_of(walk, walk->awaited);
        if (walk->awaited->ns[0] <= move->end_ns + SKEW_NS) {
            wait_until(move, walk->awaited->ns[0]);
        } else if (move->action != GP_FREES) {
            throttle(walk, move, walk->awaited);
        }
    }
}

// Takes up to `most_ns` from `*ns`, but leaves `least_ns`. Returns what it took.
static int64_t shorten(int64_t *ns, int64_t most_ns, int64_t least_ns) {
    int64_t taken_ns = GP_MAX(GP_MIN(most_ns, *ns - least_ns), 0);
    *ns -= taken_ns;
    return taken_ns;
}

static int64_t own_part(const struct gp_walk *walk, int64_t ns) {
    return ns - ns * walk->process->tracing.most_percent / 100;
}

// Tracing costs a fixed time a call, though never most of a call or of the gap before it.
static void remove_tracing(const struct gp_walk *walk, struct gp_move *move) {
    struct gp_timing timing = move->recorded;
    int64_t cost_ns = walk->process->tracing.call_ns;
    int64_t in_profiler_ns = shorten(&timing.call_ns, move->profiler_ns, 0);
    int64_t in_call_ns = shorten(&timing.call_ns, cost_ns, own_part(walk, timing.call_ns));
    if (move->has_work && timing.waiting == GP_WAITS) {
        // A copy that blocks spends its own time before its work and after it.
        shorten(&timing.latency_ns, in_profiler_ns, SHORTEST_LATENCY_NS);
        in_call_ns = shorten(&timing.latency_ns, cost_ns, own_part(walk, timing.latency_ns));
        in_call_ns +=
            shorten(&timing.wake_ns, cost_ns - in_call_ns, own_part(walk, timing.wake_ns));
    } else {
        shorten(&timing.latency_ns, in_profiler_ns + in_call_ns, SHORTEST_LATENCY_NS);
    }
    int64_t in_gap_ns =
        shorten(&timing.gap_ns, cost_ns - in_call_ns, own_part(walk, timing.gap_ns));
    move->tracing_ns = in_profiler_ns + in_call_ns + in_gap_ns;
    shorten(&timing.gap_ns, move->paging_ns - gp_untraced_faults_ns(move->paging_ns), 0);
    shorten(&timing.work_ns, move->faulting_ns - gp_untraced_faults_ns(move->faulting_ns), 0);
    move->untraced = timing;
}

void gp_observe(struct gp_walk *walk) {
    struct gp_move *move = &walk->move;
    walk->barrier = walk->inferred = walk->awaited = NULL;
    move->recorded = (struct gp_timing){0};
    move->waited_ns = move->barred_ns = move->tracing_ns = 0;
    move->ready_ns = GP_NEVER;
    move->obstacle = GP_OWN_STREAM;
    if (move->has_work) {
        observe_work(walk, move);
    }
    if (gp_has_own_call(move)) {
        observe_call(walk, move);
        remove_tracing(walk, move);
    } else {
        move->untraced = move->recorded;
    }
}
