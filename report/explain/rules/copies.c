// Rules about copies between the host and the GPU, and about communication between GPUs.
#include "explain/rules.h"

// So many small copies in a row are a loop over pieces of something larger.
#define COPIES_OF_A_BATCH 4
// Fewer may be just a program's input and its result.
#define FEWEST_BULK_COPIES 10
#define PINNED_LATENCY_NS (10 * GP_MICROSECOND)

static int64_t time_on_link_ns(const struct gp_move *move) {
    return GP_MIN((int64_t)((double)GP_MAX(move->work.amount, 0) / move->link_rate),
                  move->recorded.work_ns);
}

static double gigabytes_a_second(const struct gp_tally *tally) {
    return (double)tally->bytes / (double)GP_MAX(tally->work_ns, 1);
}

static struct gp_shown mean_size(const struct gp_tally *tally) {
    return gp_show_bytes(tally->with_work ? tally->bytes / tally->with_work : GP_NULL);
}

static bool is_large_and_pageable(const struct gp_item *copy) {
    return copy->facts & GP_PAGEABLE && !gp_is_small_copy(copy);
}

static int64_t pageable_stake(const struct gp_move *move) {
    return move->copy && is_large_and_pageable(move->copy)
               ? GP_MAX(gp_call_ns(move), move->recorded.work_ns)
               : GP_NO_MATCH;
}

// The host still has to wait for what it downloads.
static void pin_memory(const struct gp_move *move, const struct gp_tally *tally,
                       struct gp_timing *timing) {
    (void)tally;
    enum gp_waiting waiting = move->copy->facts & GP_TO_HOST ? timing->waiting : GP_DOES_NOT_WAIT;
    gp_stop_waiting(timing);
    timing->waiting = waiting;
    if (move->has_work) {
        timing->work_ns = move->work.amount == GP_NULL ? timing->work_ns : time_on_link_ns(move);
        timing->latency_ns = GP_MIN(timing->latency_ns, PINNED_LATENCY_NS);
        timing->wake_ns = GP_MIN(timing->wake_ns, GP_QUICK_CALL_NS);
    }
}

static char *pageable_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    (void)trace;
    return gp_format("%s copies of %s on average ran at %.1f GB/s, and held the host up for %s. "
                     "From pinned memory this GPU should reach about %.0f GB/s.",
                     gp_show_count(tally->with_work).text, mean_size(tally).text,
                     gigabytes_a_second(tally), gp_show_duration(tally->stake_ns).text,
                     tally->example.link_rate);
}

const struct gp_rule gp_rule_pageable_copy = {
    .cause = "pageable_copy",
    .title = "Copies use pageable memory",
    .advice = "Keep the host's side in pinned memory (cudaMallocHost; in PyTorch, "
              "pin_memory=True), and upload with cudaMemcpyAsync or non_blocking=True.",
    .actions = GP_ACTION(GP_COPIES) | GP_ACTION(GP_AWAITS_STREAM),
    .pools = GP_FROM(IDLE) | GP_FROM(COPY),
    .stake_ns = pageable_stake,
    .fix = pin_memory,
    .evidence = pageable_evidence,
    .least_percent = 4,
    .sureness = 1,
    .is_one_finding = true,
    .is_wait = true,
};

static int64_t tiny_stake(const struct gp_move *move) {
    return move->copy && move->copy->facts & GP_CROSSES_LINK &&
                   move->copies_in_row >= COPIES_OF_A_BATCH
               ? move->recorded.gap_ns + gp_call_ns(move) + move->recorded.work_ns
               : GP_NO_MATCH;
}

static void merge_copies(const struct gp_move *move, const struct gp_tally *tally,
                         struct gp_timing *timing) {
    (void)tally;
    gp_remove_call(timing);
    timing->gap_ns = 0;
    timing->queue_ns = GP_MIN(timing->queue_ns, 0);
    timing->work_ns = move->has_work ? time_on_link_ns(move) : 0;
}

static char *tiny_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    (void)trace;
    return gp_format(
        "%s copies of %s on average each followed several others like it, with little or "
        "no work between. Asking for a copy so small takes longer than doing it.",
        gp_show_count(tally->with_work).text, mean_size(tally).text);
}

const struct gp_rule gp_rule_tiny_copies = {
    .cause = "tiny_copies",
    .title = "Many tiny copies come in a row",
    .advice = "Gather the pieces into one buffer (in PyTorch, torch.stack), and copy that once.",
    .actions = GP_ACTION(GP_COPIES) | GP_ACTION(GP_AWAITS_STREAM),
    .pools = GP_FROM(IDLE) | GP_FROM(COPY),
    .stake_ns = tiny_stake,
    .fix = merge_copies,
    .evidence = tiny_evidence,
    .least_percent = 4,
    .sureness = 1.3,
    .counts_once = true,
};

static int64_t blocking_stake(const struct gp_move *move) {
    const struct gp_item *copy = move->copy;
    bool belongs_elsewhere = copy && (is_large_and_pageable(copy) ||
                                      (copy->facts & GP_TO_HOST && gp_is_small_copy(copy)));
    bool blocks = move->recorded.waiting == GP_WAITS && (copy || move->has_work);
    return blocks && !belongs_elsewhere ? gp_call_ns(move) : GP_NO_MATCH;
}

static void make_async(const struct gp_move *move, const struct gp_tally *tally,
                       struct gp_timing *timing) {
    (void)move;
    (void)tally;
    gp_stop_waiting(timing);
}

static char *blocking_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    char *call = gp_short_name(trace, tally->example.call.name);
    char *text = gp_format("%s copies or sets held the host in %s for %s on average, until all "
                           "the work queued before them had ended.",
                           gp_show_count(gp_times(tally)).text, call,
                           gp_show_mean(tally->stake_ns, gp_times(tally)).text);
    free(call);
    return text;
}

const struct gp_rule gp_rule_blocking_copy = {
    .cause = "blocking_copy",
    .title = "A copy or set blocks the host",
    .advice = "Use cudaMemcpyAsync or cudaMemsetAsync, with pinned memory. In PyTorch, pass "
              "non_blocking=True, and make constant tensors once, before the loop.",
    .actions = GP_ACTION(GP_COPIES) | GP_ACTION(GP_SETS) | GP_ACTION(GP_AWAITS_STREAM),
    .pools = GP_FROM(IDLE),
    .stake_ns = blocking_stake,
    .fix = make_async,
    .evidence = blocking_evidence,
    .least_percent = 4,
    .sureness = 1,
    .is_wait = true,
};

static int64_t bulk_copy_stake(const struct gp_move *move) {
    const struct gp_item *work = &move->work;
    bool is_bulk = move->has_work && work->facts & GP_CROSSES_LINK &&
                   !(work->facts & GP_PAGEABLE) && !gp_is_small_copy(work);
    return is_bulk ? move->recorded.work_ns : GP_NO_MATCH;
}

static void overlap(const struct gp_move *move, const struct gp_tally *tally,
                    struct gp_timing *timing) {
    (void)tally;
    if (move->has_work) {
        timing->placement = move->work.facts & GP_TO_DEVICE ? GP_AHEAD : GP_BEHIND;
    }
}

static bool is_mostly_exposed(const struct gp_tally *tally) {
    return tally->with_work >= GP_FEWEST_TIMES && tally->exposed_ns > tally->work_ns / 4;
}

static char *exposed_copy_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    (void)trace;
    return gp_format("%s copies of %s on average took %s, and for %s of that no kernel ran.",
                     gp_show_count(tally->with_work).text, mean_size(tally).text,
                     gp_show_duration(tally->work_ns).text,
                     gp_show_duration(tally->exposed_ns).text);
}

const struct gp_rule gp_rule_exposed_copy = {
    .cause = "exposed_copy",
    .title = "Copies do not overlap with kernels",
    .advice = "Copy on a second stream, with two buffers, so that the next piece travels while "
              "this one is computed.",
    .actions = GP_ACTION(GP_COPIES),
    .pools = GP_FROM(COPY),
    .stake_ns = bulk_copy_stake,
    .fix = overlap,
    .evidence = exposed_copy_evidence,
    .holds = is_mostly_exposed,
    .least_percent = 10,
    .sureness = 0.7,
    .is_one_finding = true,
    .needs_exposure = true,
};

static void keep_on_gpu(const struct gp_move *move, const struct gp_tally *tally,
                        struct gp_timing *timing) {
    (void)move;
    (void)tally;
    timing->work_ns = 0;
}

static bool are_many(const struct gp_tally *tally) {
    return tally->with_work >= FEWEST_BULK_COPIES;
}

static char *traffic_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    (void)trace;
    return gp_format(
        "%s copies moved %s at %.1f GB/s. That took %s, with too little compute to hide it behind.",
        gp_show_count(tally->with_work).text, gp_show_bytes(tally->bytes).text,
        gigabytes_a_second(tally), gp_show_duration(tally->work_ns).text);
}

const struct gp_rule gp_rule_copy_bound = {
    .cause = "copy_bound",
    .title = "Copying takes far longer than computing",
    .advice = "Move less: keep on the GPU what is used again, send a narrower type and convert it "
              "there, or do more with each piece once it has arrived.",
    .actions = GP_ACTION(GP_COPIES) | GP_ACTION(GP_NO_CALL),
    .pools = GP_FROM(COPY),
    .stake_ns = bulk_copy_stake,
    .fix = keep_on_gpu,
    .evidence = traffic_evidence,
    .holds = are_many,
    .counts_once = true,
    .least_percent = 10,
    .least_stake_percent = 80,
    .sureness = 0.01,
    .is_one_finding = true,
    .is_at_best = true,
};

static int64_t communication_stake(const struct gp_move *move) {
    return move->has_work && move->is_communication ? move->recorded.work_ns : GP_NO_MATCH;
}

static char *communication_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    char *kernel = gp_short_name(trace, tally->example.work.name);
    char *text =
        gp_format("%s collectives, such as %s, took %s, and for %s of that no other "
                  "kernel ran. Their time includes waiting for slower ranks.",
                  gp_show_count(tally->with_work).text, kernel,
                  gp_show_duration(tally->work_ns).text, gp_show_duration(tally->exposed_ns).text);
    free(kernel);
    return text;
}

const struct gp_rule gp_rule_exposed_communication = {
    .cause = "exposed_communication",
    .title = "Communication does not overlap with compute",
    .advice = "Start each collective as soon as its input is ready (async_op=True, smaller "
              "buckets), and wait for it as late as possible. Check that no one rank is behind.",
    .actions = GP_ACTION(GP_LAUNCHES) | GP_ACTION(GP_LAUNCHES_GRAPH),
    .pools = GP_FROM(COMMUNICATION),
    .stake_ns = communication_stake,
    .fix = overlap,
    .evidence = communication_evidence,
    .holds = is_mostly_exposed,
    .least_percent = 10,
    .sureness = 0.6,
    .is_one_finding = true,
    .needs_exposure = true,
    .counts_once = true,
    .is_at_best = true,
};
