// Keeps one order posted: the window that is open or comes next, or else the trigger.
#include "schedule.h"

#include <stdio.h>
#include <sys/random.h>

#include "gpuperf/text.h"

#define WARMUP_NS (250 * GP_MILLISECOND)
#define SAMPLE_NS (100 * GP_MILLISECOND)
#define SAMPLE_WARMUP_NS (100 * GP_MILLISECOND)
// Detaching for less than this costs more than it saves.
#define SHORTEST_DETACHMENT_NS (50 * GP_MILLISECOND)

_Static_assert(GP_LONGEST_STEP_NAME < GP_TRIGGER_NAME_SIZE, "an order must hold any name");

static const struct gp_window_options *plan_of(const struct gp_schedule *schedule) {
    return &schedule->options->windows;
}

static bool is_sampling(const struct gp_schedule *schedule) {
    return plan_of(schedule)->sampled_share > 0;
}

static int64_t value_or(struct gp_optional optional, int64_t fallback) {
    return optional.is_given ? optional.value : fallback;
}

static enum gp_cause cause_of(const struct gp_schedule *schedule) {
    const struct gp_window_options *plan = plan_of(schedule);
    if (gp_is_triggered(plan)) {
        return plan->step ? GP_BY_STEP : plan->range ? GP_BY_RANGE : GP_BY_PROFILER;
    }
    return is_sampling(schedule) ? GP_BY_SAMPLE : schedule->is_by_ctl ? GP_BY_CTL : GP_BY_TIME;
}

static int64_t length_ns(const struct gp_schedule *schedule) {
    int64_t duration_ns = plan_of(schedule)->duration_ns;
    return duration_ns || !is_sampling(schedule) ? duration_ns : SAMPLE_NS;
}

static int64_t warmup_ns(const struct gp_schedule *schedule) {
    return value_or(plan_of(schedule)->warmup_ns,
                    is_sampling(schedule) ? SAMPLE_WARMUP_NS : WARMUP_NS);
}

// One sample in each period spreads them over the run; its random place keeps them from falling
// into step with the program.
static int64_t draw_sample(struct gp_schedule *schedule) {
    double length = (double)length_ns(schedule);
    double period = length / plan_of(schedule)->sampled_share;
    int64_t open_ns = schedule->period_ns + (int64_t)(erand48(schedule->seed) * (period - length));
    schedule->period_ns += (int64_t)period;
    return open_ns;
}

static void post_window(struct gp_schedule *schedule, int64_t open_ns) {
    const struct gp_window_options *plan = plan_of(schedule);
    int64_t close_ns = length_ns(schedule) ? open_ns + length_ns(schedule) : GP_NEVER;
    int64_t repeat = value_or(plan->repeat, is_sampling(schedule) ? 0 : 1);
    schedule->has_next = close_ns != GP_NEVER && ++schedule->window_count != repeat;
    schedule->order = (struct gp_order){open_ns - warmup_ns(schedule), open_ns, close_ns, close_ns,

                                        .cause = cause_of(schedule)};
    if (schedule->has_next) {
        schedule->next_open_ns =
            is_sampling(schedule) ? draw_sample(schedule) : close_ns + plan->delay_ns;
        if (schedule->next_open_ns - warmup_ns(schedule) < close_ns + SHORTEST_DETACHMENT_NS) {
            schedule->order.detach_ns = schedule->next_open_ns + length_ns(schedule);
        }
    }
    gp_targets_order(schedule->targets, &schedule->order);
}

static struct gp_trigger_plan trigger_of(const struct gp_schedule *schedule) {
    const struct gp_window_options *plan = plan_of(schedule);
    const char *name = plan->step ? plan->step : plan->range;
    struct gp_trigger_plan trigger = {.first_skip = schedule->is_by_ctl ? 0 : plan->skip,
                                      .skip = plan->skip,
                                      .warmup_steps = plan->warmup_steps,
                                      .steps = plan->steps ? plan->steps : !plan->step,
                                      .repeat = value_or(plan->repeat, 1)};
    snprintf(trigger.name, sizeof trigger.name, "%s", name ? name : "");
    return trigger;
}

static void post_trigger(struct gp_schedule *schedule, int64_t arm_ns) {
    schedule->order = (struct gp_order){.open_ns = arm_ns,
                                        .close_ns = GP_NEVER,

                                        .cause = cause_of(schedule),
                                        .trigger = trigger_of(schedule)};
    gp_targets_order(schedule->targets, &schedule->order);
}

static void close_bound(struct gp_schedule *schedule, int64_t end_ns) {
    if (schedule->has_bound) {
        gp_note(schedule->targets->journal->writer,
                &GP_ROW(window, .id = schedule->bound, .end = end_ns));
    }
    schedule->has_bound = false;
}

static void open_bound(struct gp_schedule *schedule, int64_t start_ns, enum gp_cause cause) {
    struct gp_journal *journal = schedule->targets->journal;
    close_bound(schedule, start_ns);
    schedule->has_bound = true;
    schedule->bound = gp_define(
        journal->writer, &GP_ROW(window, .recording = journal->recording, .start = start_ns,
                                 .cause = gp_writer_text(journal->writer, gp_cause_name(cause))));
}

// The estimates are for the time that was sampled, which its bound gives.
static void run_plan(struct gp_schedule *schedule, int64_t first_ns) {
    schedule->window_count = 0;
    if (gp_is_triggered(plan_of(schedule))) {
        post_trigger(schedule, first_ns);
    } else if (is_sampling(schedule)) {
        schedule->period_ns = first_ns;
        open_bound(schedule, first_ns, GP_BY_SAMPLE);
        post_window(schedule, draw_sample(schedule));
    } else {
        post_window(schedule, first_ns);
    }
}

// The warm-up that was asked for is never cut short, but the default one is.
static int64_t earliest_ns(const struct gp_schedule *schedule, int64_t now_ns) {
    return now_ns + value_or(plan_of(schedule)->warmup_ns, 0);
}

static int64_t first_window_ns(const struct gp_schedule *schedule) {
    const struct gp_window_options *plan = plan_of(schedule);
    struct gp_journal *journal = schedule->targets->journal;
    if (!plan->start_at_ns) {
        return GP_MAX(journal->start_ns + plan->delay_ns, earliest_ns(schedule, journal->start_ns));
    }
    int64_t wait_ns = plan->start_at_ns - gp_clock_ns(CLOCK_REALTIME);
    if (wait_ns < 0) {
        gp_journal_notice(journal, GP_NULL, journal->start_ns, "late-start", false,
                          "--start-at had passed %s before the recording began",
                          gp_show_duration(-wait_ns).text);
    }
    return gp_now_ns() + wait_ns;
}

static bool is_recording(const struct gp_schedule *schedule, int64_t now_ns) {
    if (schedule->order.cause < GP_BY_STEP) {
        return schedule->order.open_ns <= now_ns && now_ns < schedule->order.close_ns;
    }
    bool is_any = false;
    for (size_t i = 0; i < schedule->targets->live.count; i++) {
        is_any |= gp_targets_status(schedule->targets, i).state == GP_STATE_RECORDING;
    }
    return is_any;
}

// The host's sources watch processes that have no collector, and so no windows of their own.
static void steer_sources(struct gp_schedule *schedule, int64_t now_ns) {
    bool is_paused = !is_recording(schedule, now_ns);
    if (is_paused == schedule->sources->host.is_paused) {
        return;
    }
    gp_sources_set_paused(schedule->sources, is_paused);
    if (!gp_wants_host(schedule->options) || schedule->order.cause >= GP_BY_SAMPLE) {
        return;
    }
    if (!is_paused) {
        open_bound(schedule, schedule->order.open_ns, schedule->order.cause);
        return;
    }
    if (!schedule->has_bound) {
        open_bound(schedule, schedule->targets->journal->start_ns, GP_BY_START);
    }
    close_bound(schedule, now_ns);
}

void gp_schedule_begin(struct gp_schedule *schedule) {
    const struct gp_window_options *plan = plan_of(schedule);
    struct gp_journal *journal = schedule->targets->journal;
    if (getrandom(schedule->seed, sizeof schedule->seed, GRND_NONBLOCK) < 0) {
        memcpy(schedule->seed, &journal->start_ns, sizeof schedule->seed);
    }
    if (plan->step || plan->range) {
        gp_journal_property(journal, GP_NULL, GP_PROPERTY_STEP,
                            plan->step ? plan->step : plan->range);
    }
    schedule->order = (struct gp_order){.close_ns = GP_NEVER, .detach_ns = GP_NEVER};
    if (plan->is_paused) {
        gp_schedule_stop(schedule);
    } else if (gp_has_windows(plan)) {
        run_plan(schedule, first_window_ns(schedule));
    }
    steer_sources(schedule, journal->start_ns);
}

void gp_schedule_turn(struct gp_schedule *schedule) {
    int64_t now_ns = gp_now_ns();
    while (schedule->has_next && now_ns >= schedule->order.close_ns) {
        post_window(schedule, schedule->next_open_ns);
    }
    steer_sources(schedule, now_ns);
    if (is_sampling(schedule) && gp_schedule_is_over(schedule)) {
        close_bound(schedule, schedule->period_ns);
    }
}

void gp_schedule_start(struct gp_schedule *schedule) {
    int64_t now_ns = gp_now_ns();
    bool is_open = schedule->order.cause < GP_BY_SAMPLE && is_recording(schedule, now_ns);
    schedule->is_by_ctl = true;
    run_plan(schedule, is_open ? now_ns : earliest_ns(schedule, now_ns));
}

// An order with no times asks for nothing. It still names the trigger, so that steps are counted.
void gp_schedule_stop(struct gp_schedule *schedule) {
    schedule->order =
        (struct gp_order){.cause = cause_of(schedule), .trigger = trigger_of(schedule)};
    schedule->has_next = false;
    gp_targets_order(schedule->targets, &schedule->order);
    if (is_sampling(schedule)) {
        close_bound(schedule, gp_now_ns());
    }
}

bool gp_schedule_is_over(const struct gp_schedule *schedule) {
    return !schedule->has_next && schedule->order.close_ns &&
           gp_now_ns() >= schedule->order.close_ns;
}

static const char *why_no_window(const struct gp_window_options *plan) {
    if (plan->is_paused) {
        return "it was paused, and 'gpuperf ctl start' opened none";
    }
    if (plan->step || plan->range) {
        return "no NVTX range had that name, or too few did";
    }
    if (plan->by_profiler_api) {
        return "the program did not call cudaProfilerStart, or too seldom";
    }
    return plan->sampled_share > 0
               ? "the run was too short for a sample; raise --sample, or lower --duration"
               : "the program had not started CUDA by then, or had ended";
}

void gp_schedule_finish(struct gp_schedule *schedule) {
    struct gp_journal *journal = schedule->targets->journal;
    if (gp_has_windows(plan_of(schedule)) && !journal->window_count &&
        journal->summary->cuda_processes) {
        gp_journal_notice(journal, GP_NULL, GP_NULL, "no-window", false,
                          "no window was recorded: %s", why_no_window(plan_of(schedule)));
    }
}
