// Joins the taps, the feed and the unwinder, and accounts for what the kernel dropped.
#include "sampler.h"

#include "chains.h"
#include "feed.h"
#include "tasks.h"

// Python's frames stand for a sample's only if the thread has run no longer than this since.
#define LATEST_PYTHON_NS (2 * GP_MILLISECOND)
#define LOSS_PERIOD_NS GP_SECOND

struct gp_sampler {
    struct gp_host *host;
    struct gp_sampling sampling;
    struct gp_taps taps;
    struct gp_feed *feed;
    struct gp_tasks tasks;
    struct gp_spaces spaces;
    struct gp_unwind_rules rules;
    struct gp_chains *chains;
    int64_t paused_ns; // Since when, or INT64_MAX.
    bool has_run_while_paused;
    int64_t lost;
    bool was_throttled;
    int64_t next_loss_ns;
};

// A thread that is blocked already has no switch to show it.
static void take_stock(struct gp_sampler *sampler) {
    const struct gp_scope *scope = &sampler->host->scope;
    if (!sampler->sampling.sees_waits || scope->is_system_wide) {
        return;
    }
    gp_pids processes = gp_scope_processes(scope);
    for (size_t i = 0; i < processes.count; i++) {
        gp_spaces_of(&sampler->spaces, processes.items[i]); // Finds its interpreter.
        gp_pids threads = gp_threads_of(processes.items[i]);
        for (size_t thread = 0; thread < threads.count; thread++) {
            struct gp_perf_record record = {PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT,
                                            processes.items[i], threads.items[thread],
                                            gp_now_ns(),        .cpu = GP_NO_CPU};
            struct gp_task_status status;
            if (gp_task_status(record.tid, &status) && strchr("SD", status.state)) {
                gp_feed_inject(sampler->feed, &record);
            }
        }
        free(threads.items);
    }
    free(processes.items);
}

struct gp_sampler *gp_sampler_open(struct gp_host *host, const struct gp_sampling *sampling,
                                   struct gp_perf_refusal *refusal) {
    struct gp_sampler *sampler = gp_allocate(1, sizeof *sampler);
    *sampler =
        (struct gp_sampler){host, *sampling, .tasks.journal = host->journal,
                            .chains = gp_chains_create(host->journal), .paused_ns = INT64_MAX};
    sampler->spaces.pythons = sampling->reads_python ? gp_pythons_create() : NULL;
    if (gp_taps_open(&sampler->taps, &host->scope, sampling, refusal)) {
        sampler->feed =
            gp_feed_start(&sampler->taps, sampler->spaces.pythons, sampling->sees_waits);
        *refusal = (struct gp_perf_refusal){GP_NOT_PERMITTED,
                                            "no thread could be started; raise ulimit -u"};
    }
    if (!sampler->feed) {
        gp_sampler_close(sampler);
        return NULL;
    }
    if (!host->scope.command) {
        gp_taps_enable(&sampler->taps, true);
        take_stock(sampler);
    }
    return sampler;
}

static bool is_python_timely(const struct gp_task *task, const struct gp_fed *fed) {
    int64_t sample_ns = fed->record->time_ns;
    int64_t ran_until_ns = task->preempted_ns ? task->preempted_ns : fed->complete_ns;
    return task->blocked_ns < sample_ns && ran_until_ns - sample_ns <= LATEST_PYTHON_NS;
}

static void pass_on(struct gp_sampler *sampler, const struct gp_fed *fed) {
    const struct gp_sampling *sampling = &sampler->sampling;
    struct gp_perf_record *record = fed->record;
    if (record->type == GP_RECORD_WAIT) {
        record->time_ns = fed->complete_ns;
    }
    const struct gp_task *task = gp_tasks_follow(&sampler->tasks, record);
    struct gp_sample sample = {record, task->process, task->thread, fed->python};
    if (sampling->on_sample) {
        gp_spaces_follow(&sampler->spaces, record);
    }
    if (record->time_ns >= sampler->paused_ns) {
        sampler->has_run_while_paused = true;
    } else if (record->type != PERF_RECORD_SAMPLE && sampling->on_other) {
        sampling->on_other(sampling->context, &sample);
    } else if (record->type == PERF_RECORD_SAMPLE && sampling->on_sample) {
        sample.python = is_python_timely(task, fed) ? fed->python : NULL;
        sampling->on_sample(sampling->context, &sample);
    }
}

static void deliver(void *context, const struct gp_fed *fed) {
    struct gp_sampler *sampler = context;
    const struct gp_perf_record *record = fed->record;
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
        sampler->lost += (int64_t)GP_MIN(record->count, UINT32_MAX);
        gp_spaces_doubt(&sampler->spaces);
        if (sampler->sampling.on_loss) {
            sampler->sampling.on_loss(sampler->sampling.context);
        }
    } else if (record->type == PERF_RECORD_THROTTLE) {
        sampler->was_throttled = true;
    } else if (record->pid > 0 && record->tid > 0) { // Not the idle task, or a dead one.
        pass_on(sampler, fed);
    }
}

static void note_loss(struct gp_sampler *sampler, const char *cause, int64_t count) {
    char *text = gp_format("%s %s", sampler->sampling.what, cause);
    gp_journal_loss(sampler->host->journal, GP_NULL, text, count);
    free(text);
}

static void note_losses(struct gp_sampler *sampler) {
    note_loss(sampler, "came faster than they could be read (sample less often)", sampler->lost);
    note_loss(sampler, "were throttled by the kernel (see kernel.perf_event_max_sample_rate)",
              sampler->was_throttled ? GP_NULL : 0);
    sampler->lost = 0;
    sampler->was_throttled = false;
}

void gp_sampler_drain(struct gp_sampler *sampler) {
    gp_feed_deliver(sampler->feed, deliver, sampler);
    gp_chains_flush(sampler->chains);
    if (sampler->has_run_while_paused) {
        gp_taps_enable(&sampler->taps, false); // The command's exec has enabled them.
        sampler->has_run_while_paused = false;
    }
    if (sampler->host->journal->now_ns >= sampler->next_loss_ns) {
        sampler->next_loss_ns = sampler->host->journal->now_ns + LOSS_PERIOD_NS;
        note_losses(sampler);
    }
}

void gp_sampler_set_paused(struct gp_sampler *sampler, bool is_paused) {
    if (is_paused) {
        sampler->paused_ns = gp_now_ns();
        gp_taps_enable(&sampler->taps, false);
        gp_feed_catch_up(sampler->feed);
        gp_feed_deliver(sampler->feed, deliver, sampler);
        return;
    }
    gp_feed_catch_up(sampler->feed);
    gp_feed_deliver(sampler->feed, deliver, sampler);
    sampler->paused_ns = INT64_MAX;
    sampler->has_run_while_paused = false;
    gp_taps_enable(&sampler->taps, true);
    gp_spaces_doubt(&sampler->spaces);
    take_stock(sampler);
}

void gp_sampler_stop(struct gp_sampler *sampler) {
    gp_taps_enable(&sampler->taps, false);
    gp_feed_stop(sampler->feed);
    gp_feed_deliver(sampler->feed, deliver, sampler);
    note_losses(sampler);
}

static void note_missing_python(struct gp_sampler *sampler) {
    struct gp_journal *journal = sampler->host->journal;
    if (sampler->spaces.unknown_python) {
        gp_journal_notice(
            journal, GP_NULL, GP_NULL, "unknown-python", false,
            "%s have native frames only in %s: gpuperf reads those of Python " PYTHON_VERSIONS
            " with the GIL",
            sampler->sampling.what, sampler->spaces.unknown_python);
    }
    if (gp_pythons_were_denied(sampler->spaces.pythons)) {
        gp_journal_notice(journal, GP_NULL, GP_NULL, "not-permitted", false,
                          "Python's frames: " GP_NOT_PERMITTED ": reading them takes a debugger's "
                          "rights; start the program under gpuperf, or give it CAP_SYS_PTRACE");
    }
}

void gp_sampler_close(struct gp_sampler *sampler) {
    if (sampler->feed) {
        gp_sampler_stop(sampler);
        gp_feed_free(sampler->feed);
    }
    gp_taps_close(&sampler->taps);
    gp_chains_free(sampler->chains);
    if (sampler->spaces.pythons) {
        note_missing_python(sampler);
        gp_pythons_free(sampler->spaces.pythons);
    }
    gp_unwind_rules_free(&sampler->rules);
    gp_spaces_free(&sampler->spaces);
    gp_tasks_free(&sampler->tasks);
    free(sampler);
}

bool gp_sampler_is_user_only(const struct gp_sampler *sampler) {
    return gp_taps_attr(&sampler->taps)->exclude_kernel;
}

double gp_sampler_running_share(const struct gp_sampler *sampler) {
    return gp_taps_running_share(&sampler->taps);
}

struct gp_chain *gp_sampler_chain(struct gp_sampler *sampler, const struct gp_sample *sample) {
    const struct gp_perf_record *record = sample->record;
    struct gp_native_stack native;
    gp_unwind(&sampler->rules, gp_spaces_of(&sampler->spaces, record->pid), &record->stack,
              &native);
    return gp_chains_make(sampler->chains, &native, sample->python,
                          (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                              PERF_RECORD_MISC_KERNEL);
}

void gp_sampler_add(struct gp_sampler *sampler, int64_t process, enum gp_kind kind, const void *row,
                    struct gp_chain *chain, int stack_field) {
    gp_chains_write(sampler->chains, process, kind, row, chain, stack_field);
}
