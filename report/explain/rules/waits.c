// Rules about what makes the host and the GPU wait for each other.
#include "explain/rules.h"

// A small copy to the host, as in tensor.item(), is there for its wait.
static int64_t sync_stake(const struct gp_move *move) {
    bool reads_back = move->copy && move->copy->facts & GP_TO_HOST && gp_is_small_copy(move->copy);
    bool is_sync = GP_ACTION(move->action) & GP_ANY_SYNC;
    return (move->copy ? reads_back : is_sync) ? gp_call_ns(move) : GP_NO_MATCH;
}

static void remove_sync(const struct gp_move *move, const struct gp_tally *tally,
                        struct gp_timing *timing) {
    (void)tally;
    gp_remove_call(timing);
    if (move->has_work) {
        timing->work_ns = 0;
        timing->queue_ns = GP_MIN(timing->queue_ns, 0);
    }
}

static char *sync_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    char *call = gp_short_name(trace, tally->example.call.name);
    char *text = gp_format("The host waited %s times in %s%s, for %s on average. Each time the GPU "
                           "ran out of work, and stood idle until the host had launched more.",
                           gp_show_count(gp_times(tally)).text, call,
                           tally->with_work ? " to read a value back" : "",
                           gp_show_mean(tally->stake_ns, gp_times(tally)).text);
    free(call);
    return text;
}

const struct gp_rule gp_rule_sync = {
    .cause = "sync",
    .title = "A sync in a loop drains the GPU's queue",
    .advice =
        "Wait once after the loop, or every hundred steps. Keep values on the GPU meanwhile: "
        "in PyTorch, gather loss.detach() in place of calling .item(), .cpu() or print on it.",
    .actions = GP_ANY_SYNC | GP_ACTION(GP_COPIES),
    .pools = GP_FROM(IDLE),
    .stake_ns = sync_stake,
    .fix = remove_sync,
    .evidence = sync_evidence,
    .least_percent = 4,
    .sureness = 1,
    .is_wait = true,
};

static int64_t allocation_stake(const struct gp_move *move) {
    return gp_call_ns(move);
}

static void remove_allocation(const struct gp_move *move, const struct gp_tally *tally,
                              struct gp_timing *timing) {
    (void)move;
    (void)tally;
    gp_remove_call(timing);
}

// Memory that is only ever allocated is a cache filling up, and memory only freed is the end.
static bool comes_and_goes(const struct gp_tally *tally) {
    return GP_MIN(tally->frees, tally->without_work - tally->frees) >= GP_FEWEST_TIMES;
}

static char *allocation_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    (void)trace;
    return gp_format(
        "%s allocations and %s frees took %s. A free also waits for the GPU to finish; "
        "that was %s of it.",
        gp_show_count(tally->without_work - tally->frees).text, gp_show_count(tally->frees).text,
        gp_show_duration(tally->stake_ns).text, gp_show_duration(tally->waited_ns).text);
}

const struct gp_rule gp_rule_allocation = {
    .cause = "allocation",
    .title = "Memory is allocated and freed in a loop",
    .advice = "Allocate once before the loop and use the memory again, or take it from a pool "
              "(cudaMallocAsync, with a release threshold). In PyTorch, do not call empty_cache().",
    .actions = GP_ACTION(GP_ALLOCATES) | GP_ACTION(GP_FREES),
    .pools = GP_FROM(IDLE),
    .stake_ns = allocation_stake,
    .fix = remove_allocation,
    .evidence = allocation_evidence,
    .holds = comes_and_goes,
    .least_percent = 4,
    .sureness = 1.1,
    .is_one_finding = true,
    .is_wait = true,
};

// The driver takes about this long to hand over to its own thread and back.
#define HANDOVER_NS (100 * GP_MICROSECOND)

static int64_t callback_stake(const struct gp_move *move) {
    return move->has_work && move->work.kind == GP_CALLBACK ? move->recorded.work_ns + HANDOVER_NS
                                                            : GP_NO_MATCH;
}

static void move_callback_aside(const struct gp_move *move, const struct gp_tally *tally,
                                struct gp_timing *timing) {
    (void)move;
    (void)tally;
    timing->placement = GP_BEHIND;
}

static char *callback_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    char *function = gp_short_name(trace, tally->example.work.name);
    char *text = gp_format("%s ran %s times, for %s on average, while its stream stood still.",
                           function, gp_show_count(tally->with_work).text,
                           gp_show_mean(tally->work_ns, tally->with_work).text);
    free(function);
    return text;
}

const struct gp_rule gp_rule_host_callback = {
    .cause = "host_callback",
    .title = "A host function holds up its stream",
    .advice = "Put it on a side stream that waits for an event, or have it only wake a thread of "
              "your own.",
    .actions = GP_ACTION(GP_ENQUEUES_CALLBACK),
    .pools = GP_FROM(IDLE),
    .stake_ns = callback_stake,
    .fix = move_callback_aside,
    .evidence = callback_evidence,
    .least_percent = 4,
    .sureness = 1,
};
