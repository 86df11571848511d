// The collector's own thread. It flushes CUPTI ten times a second, which bounds what a crash can
// lose, watches for the recorder's end and for rival tools, and collects what is left at exit.
// Every call that might hang is made here, so that the target waits only with a deadline.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "collector.h"

#define PERIOD_NS (100 * GP_MILLISECOND)
#define SILENT_RECORDER_NS (2 * GP_SECOND)
#define WAIT_FOR_WORK_NS (2 * GP_SECOND)
#define WAIT_FOR_FLUSH_NS (WAIT_FOR_WORK_NS + GP_SECOND)
#define EXIT_POLL_NS (500 * GP_MICROSECOND)
// A call's record is read within two periods of its return.
#define PERIODS_WITHOUT_RECORDS 4

struct watch {
    uint64_t round_at_last_period;
    int64_t last_period_ns;
    uint64_t call_count;
    int silent_periods; // In a row, in which records were overdue and none came.
    bool clock_was_ours;
    int64_t next_probe_ns;
};

static void pause_for(int64_t ns) {
    struct timespec pause = gp_timespec(ns);
    nanosleep(&pause, NULL);
}

static void flush(uint32_t flags) {
    size_t dropped = 0;
    collector.flusher.round++;
    collector.cupti.ActivityFlushAll(flags);
    if (!collector.cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped)) {
        link_count_loss(GP_LOSS_CUPTI_DROPPED, dropped);
    }
}

static bool clock_is_ours(void) {
    uint64_t theirs = 0;
    int64_t before_ns = gp_now_ns();
    return !collector.cupti.GetTimestamp(&theirs) && (int64_t)theirs >= before_ns &&
           (int64_t)theirs <= gp_now_ns();
}

static bool records_are_overdue(void) {
    bool has_excuse =
        collector.link.shared->losses[GP_LOSS_CUPTI_DROPPED] || !collector.retires_buffers;
    return collector.harvest.suspicion >= STRONG_SUSPICION && !has_excuse;
}

// A second tool can replace the buffer callbacks and the clock, and CUPTI tells no one.
static bool is_taken_over(struct watch *watch) {
    uint64_t call_count = collector.harvest.call_count;
    bool is_silent = records_are_overdue() && call_count == watch->call_count;
    watch->silent_periods = is_silent ? watch->silent_periods + 1 : 0;
    watch->call_count = call_count;
    return watch->silent_periods >= PERIODS_WITHOUT_RECORDS ||
           (watch->clock_was_ours && !clock_is_ours());
}

static void report_takeover(void) {
    static const struct {
        const char *library;
        const char *tool;
    } suspects[] = {{"libproton", "Proton"},
                    {"libtorch", "torch.profiler"},
                    {"xla_cuda", "JAX's profiler"},
                    {"tensorflow", "TensorFlow's profiler"}};
    const char *tool = NULL;
    for (size_t i = 0; i < COUNT_OF(suspects) && !tool; i++) {
        tool = modules_include(suspects[i].library) ? suspects[i].tool : NULL;
    }
    link_notice("cupti-taken", true,
                "another profiler inside the program (%s%s) took CUPTI over, and GPU work from "
                "then on is missing; turn that profiler off",
                tool ? "probably " : "", tool ? tool : collector.link.program);
    buffers_read_held(UINT64_MAX);
}

static bool recording_has_ended(struct watch *watch) {
    int64_t now_ns = gp_now_ns();
    if (now_ns - collector.link.shared->heartbeat_ns > SILENT_RECORDER_NS &&
        now_ns > watch->next_probe_ns) {
        watch->next_probe_ns = now_ns + SILENT_RECORDER_NS;
        if (link_recorder_is_gone()) {
            collector.link.shared->should_stop = true;
        }
    }
    return !link_is_open();
}

// Gives running work a little time to finish, so that it is timed.
static void collect_the_rest(void) {
    int64_t deadline_ns = gp_now_ns() + WAIT_FOR_WORK_NS;
    uint64_t first_round = collector.flusher.round + 1;
    flush(0);
    while (buffers_read_held(first_round) && !collector.harvest.has_fault &&
           gp_now_ns() < deadline_ns) {
        pause_for(2 * EXIT_POLL_NS);
        flush(0);
    }
    collector.harvest.is_giving_up = true;
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static void wait_until(int64_t deadline_ns) {
    struct timespec deadline = gp_timespec(deadline_ns);
    TEMP_FAILURE_RETRY(sem_clockwait(&collector.flusher.wake, CLOCK_MONOTONIC, &deadline));
    while (sem_trywait(&collector.flusher.wake) == 0) {
    }
}

static void flush_until_the_end(void) {
    struct watch watch = {.clock_was_ours = clock_is_ours(), .last_period_ns = gp_now_ns()};
    collector.link.shared->settled_ns = watch.last_period_ns;
    for (int64_t next_period_ns = gp_now_ns() + PERIOD_NS;;) {
        wait_until(next_period_ns);
        bool is_finishing = collector.flusher.should_finish;
        bool is_period = gp_now_ns() >= next_period_ns;
        if (collector.has_failed) {
            buffers_read_held(UINT64_MAX);
            return;
        }
        if (recording_has_ended(&watch)) {
            tracing_stop();
            return;
        }
        if ((is_period || is_finishing) && is_taken_over(&watch)) {
            report_takeover();
            return;
        }
        if (is_finishing) {
            bool was_waiting = records_are_overdue();
            collect_the_rest();
            if (was_waiting && watch.call_count == collector.harvest.call_count) {
                report_takeover();
            }
            return;
        }
        int64_t flush_ns = gp_now_ns();
        flush(0);
        if (is_period) {
            // Only what has been held for a whole period: ordinary work is delivered by then.
            buffers_read_held(watch.round_at_last_period);
            collector.link.shared->settled_ns = watch.last_period_ns;
            watch.last_period_ns = flush_ns;
            watch.round_at_last_period = collector.flusher.round;
            next_period_ns = gp_now_ns() + PERIOD_NS;
        }
    }
}

static void *run(void *unused) {
    (void)unused;
    flush_until_the_end();
    collector.link.shared->settled_ns = 0;
    collector.flusher.is_running = false;
    return NULL;
}

bool flusher_start(void) {
    // The thread inherits the mask, and so takes none of the target's signals.
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    pthread_t thread;
    collector.flusher.is_running = true;
    bool is_started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    if (is_started) {
        pthread_setname_np(thread, "gpuperf");
        pthread_detach(thread);
    } else {
        collector.flusher.is_running = false;
    }
    return is_started;
}

bool flusher_finish(void) {
    struct flusher *flusher = &collector.flusher;
    if (flusher->is_running) {
        flusher->should_finish = true;
        sem_post(&flusher->wake);
    }
    int64_t deadline_ns = gp_now_ns() + WAIT_FOR_FLUSH_NS;
    while (flusher->is_running && gp_now_ns() < deadline_ns) {
        pause_for(EXIT_POLL_NS);
    }
    return !flusher->is_running;
}
