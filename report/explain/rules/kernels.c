// Rules about kernels that leave much of the GPU unused while they run.
#include "explain/rules.h"

#define SMALL_GRID_FILL 0.25
#define SHORTEST_WORTH_SPREADING_NS (50 * GP_MICROSECOND)
#define SHORTEST_KERNEL_NS (3 * GP_MICROSECOND)

static int64_t default_stream_stake(const struct gp_move *move) {
    bool is_barrier = move->has_work && move->is_on_default_stream && move->barred_ns &&
                      move->recorded.waiting != GP_WAITS;
    return is_barrier ? move->barred_ns : GP_NO_MATCH;
}

static void leave_default_stream(const struct gp_move *move, const struct gp_tally *tally,
                                 struct gp_timing *timing) {
    (void)move;
    (void)tally;
    timing->placement = GP_OFF_DEFAULT_STREAM;
}

static char *default_stream_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    char *work = gp_short_name(trace, tally->example.work.name);
    char *text = gp_format("%s went to the default stream %s times while other streams had work. "
                           "It waited for all of them, and all of them then waited for it.",
                           work, gp_show_count(tally->with_work).text);
    free(work);
    return text;
}

const struct gp_rule gp_rule_default_stream = {
    .cause = "default_stream",
    .title = "The default stream makes the others take turns",
    .advice = "Name a stream for this work, or create the others with cudaStreamNonBlocking, or "
              "compile with --default-stream per-thread.",
    .actions = GP_ACTION(GP_LAUNCHES) | GP_ACTION(GP_COPIES) | GP_ACTION(GP_SETS),
    .pools = GP_FROM(SPARE) | GP_FROM(COPY) | GP_FROM(IDLE),
    .stake_ns = default_stream_stake,
    .fix = leave_default_stream,
    .evidence = default_stream_evidence,
    .least_percent = 4,
    .sureness = 1,
};

// A kernel of one thread is serial by design, and a collective keeps small on purpose.
static int64_t small_grid_stake(const struct gp_move *move) {
    bool is_small = move->has_work && move->fill <= SMALL_GRID_FILL && !move->is_communication &&
                    move->size.blocks * move->size.threads > 1 &&
                    move->recorded.work_ns >= SHORTEST_WORTH_SPREADING_NS;
    return is_small ? move->recorded.work_ns : GP_NO_MATCH;
}

// While it shared the GPU with other kernels, there was nothing for it to gain.
static void fill_gpu(const struct gp_move *move, const struct gp_tally *tally,
                     struct gp_timing *timing) {
    double alone = GP_MIN((double)tally->exposed_ns / (double)tally->work_ns, 1);
    int64_t gain_ns = (int64_t)((double)timing->work_ns * alone * (1 - move->fill));
    timing->work_ns =
        GP_MAX(timing->work_ns - gain_ns, GP_MIN(timing->work_ns, SHORTEST_KERNEL_NS));
}

static bool runs_alone(const struct gp_tally *tally) {
    return tally->exposed_ns > tally->work_ns / 2;
}

static char *small_grid_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    const struct gp_move *example = &tally->example;
    char *kernel = gp_short_name(trace, example->work.name);
    char *text = gp_format("%s has %s blocks for the GPU's %s multiprocessors. Kernels like it ran "
                           "%s times, for %s on average, with nothing beside them.",
                           kernel, gp_show_count(example->size.blocks).text,
                           gp_show_count(GP_GET(trace, device, example->device)->sm_count).text,
                           gp_show_count(tally->with_work).text,
                           gp_show_mean(tally->work_ns, tally->with_work).text);
    free(kernel);
    return text;
}

const struct gp_rule gp_rule_small_grid = {
    .cause = "small_grid",
    .title = "A grid is too small for the GPU",
    .advice = "Launch several blocks for each multiprocessor: give each thread less to do, or "
              "batch independent launches, or run them side by side on streams of their own.",
    .actions = GP_ACTION(GP_LAUNCHES) | GP_ACTION(GP_LAUNCHES_GRAPH),
    .pools = GP_FROM(SPARE),
    .stake_ns = small_grid_stake,
    .fix = fill_gpu,
    .evidence = small_grid_evidence,
    .holds = runs_alone,
    .least_percent = 10,
    .sureness = 0.4,
    .counts_once = true,
    .needs_exposure = true,
};

static int64_t paging_stake(const struct gp_move *move) {
    int64_t stake_ns = move->faulting_ns + move->paging_ns;
    return stake_ns ? stake_ns : GP_NO_MATCH;
}

static void keep_pages_still(const struct gp_move *move, const struct gp_tally *tally,
                             struct gp_timing *timing) {
    (void)tally;
    timing->gap_ns = GP_MAX(timing->gap_ns - gp_untraced_faults_ns(move->paging_ns), 0);
    timing->work_ns = GP_MAX(timing->work_ns - gp_untraced_faults_ns(move->faulting_ns), 0);
}

static char *paging_evidence(const struct gp_tally *tally, const struct gp_trace *trace) {
    (void)trace;
    return gp_format("Page faults stalled a kernel, or the host just before it, %s times, for %s "
                     "in all. 'gpuperf report --sort migration' shows what moved.",
                     gp_show_count(gp_times(tally)).text, gp_show_duration(tally->stake_ns).text);
}

const struct gp_rule gp_rule_unified_memory = {
    .cause = "unified_memory",
    .title = "Unified memory keeps moving to and fro",
    .advice = "Do not touch the memory from the CPU between kernels: do that work in a kernel. If "
              "you must, move it whole with cudaMemPrefetchAsync.",
    .actions = GP_ANY_CALL,
    .pools = GP_FROM(SPARE) | GP_FROM(IDLE),
    .stake_ns = paging_stake,
    .fix = keep_pages_still,
    .evidence = paging_evidence,
    .least_percent = 4,
    .sureness = 1.1,
    .is_one_finding = true,
};
