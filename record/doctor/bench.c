// Measures latencies in a bare and a recorded subject. They take short turns, because a machine's
// speed drifts by more than recording costs.
#include "subject.h"

#define WARM_UP_ROUNDS 3
#define ROUNDS 31

enum {
    BARE,
    RECORDED,
    SUBJECT_COUNT
};

struct figures {
    double ns[SUBJECT_COUNT][GP_LATENCY_COUNT][ROUNDS];
};

static int compare_reals(const void *a, const void *b) {
    return GP_COMPARE(*(const double *)a, *(const double *)b);
}

// Reorders the values.
static double median(double *values) {
    gp_sort(values, ROUNDS, sizeof *values, compare_reals);
    return values[ROUNDS / 2];
}

static bool take_turns(struct gp_subject *subjects, struct figures *figures,
                       struct gp_error *error) {
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        for (int turn = 0; turn < SUBJECT_COUNT; turn++) {
            int subject = (WARM_UP_ROUNDS + round + turn) % SUBJECT_COUNT;
            struct gp_reply reply;
            if (!gp_subject_ask(&subjects[subject], GP_REQUEST_LATENCIES, &reply, error)) {
                return false;
            }
            for (int latency = 0; round >= 0 && latency < GP_LATENCY_COUNT; latency++) {
                figures->ns[subject][latency][round] = (double)reply.latency_ns[latency];
            }
        }
    }
    return true;
}

// A collector that had switched itself off would pass for a very cheap one.
static bool was_recorded(struct gp_subject *subject, struct gp_error *error) {
    struct gp_trace *trace = gp_subject_finish(subject, error);
    if (!trace) {
        return false;
    }
    bool is_whole = gp_trace_count(trace, GP_KERNEL) > 0;
    for (size_t i = 0; i < gp_trace_count(trace, GP_NOTICE); i++) {
        is_whole = is_whole && GP_GET(trace, notice, (int64_t)i)->partial != 1;
    }
    gp_trace_close(trace);
    return is_whole || gp_fail(error, "the test program could not be recorded");
}

static void summarize(struct figures *figures, struct gp_latencies *latencies) {
    for (int latency = 0; latency < GP_LATENCY_COUNT; latency++) {
        double *bare_ns = figures->ns[BARE][latency];
        double *recorded_ns = figures->ns[RECORDED][latency];
        double ratios[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            ratios[round] = recorded_ns[round] / GP_MAX(bare_ns[round], 1);
        }
        latencies->ratio[latency] = median(ratios);
        latencies->bare_ns[latency] = (int64_t)median(bare_ns);
        latencies->recorded_ns[latency] = (int64_t)median(recorded_ns);
    }
}

bool gp_doctor_bench(struct gp_latencies *latencies, struct gp_error *error) {
    struct gp_subject subjects[SUBJECT_COUNT];
    struct figures figures;
    bool has_bare = gp_subject_start(&subjects[BARE], NULL, error);
    bool has_recorded = gp_subject_start(&subjects[RECORDED], (const char *[]){NULL}, error);
    bool is_done = has_bare && has_recorded && take_turns(subjects, &figures, error) &&
                   was_recorded(&subjects[RECORDED], error);
    gp_subject_free(&subjects[BARE]);
    gp_subject_free(&subjects[RECORDED]);
    if (is_done) {
        summarize(&figures, latencies);
    }
    return is_done;
}
