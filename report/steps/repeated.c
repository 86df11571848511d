// Finds steps with no annotation: learns the loop from a sample of a process's launches, then cuts
// all of them at its landmark.
#include "steps/finders.h"
#include "steps/pattern.h"

#define SAMPLE_LAUNCHES (1 << 18)

// Reads a sample that begins after that share of the work.
static bool learn_pattern(const struct gp_trace *trace, int64_t process, double from_share,
                          struct gp_pattern *pattern) {
    struct gp_launches *launches = gp_launches_open(trace, process);
    double skipped = from_share * (double)gp_launches_work_count(launches);
    GP_ARRAY(struct gp_launch) sample = {0};
    for (struct gp_launch launch;
         sample.count < SAMPLE_LAUNCHES && gp_launches_next(launches, &launch);) {
        if (skipped > 0) {
            skipped -= launch.work_count;
        } else {
            GP_PUSH(sample, launch);
        }
    }
    bool is_found = gp_find_pattern(sample.items, sample.count, pattern);
    free(sample.items);
    gp_launches_close(launches);
    return is_found;
}

struct cutter {
    const struct gp_trace *trace;
    const struct gp_pattern *pattern;
    struct gp_steps *steps;
    size_t first;        // The position of the process's first step.
    struct gp_step step; // Its number is -1 before the first.
    size_t length;       // Its launches so far.
    // The step as it was at the usual length. If no other follows, the rest is not the loop's.
    struct gp_step usual;
    const gp_spans *gaps;
};

// A step is whole only if no window opens between its start and `until_ns`, when the next begins.
static void finish_step(struct cutter *cutter, struct gp_step *step, int64_t until_ns) {
    step->stretch = gp_spans_ended_by(cutter->gaps, step->start_ns);
    if (step->number >= 0 && step->end_ns != GP_NULL &&
        gp_spans_ended_by(cutter->gaps, GP_MAX(until_ns, step->end_ns)) <= step->stretch) {
        gp_steps_append(cutter->steps, cutter->trace, cutter->first, step);
    }
}

// The pause before a step's first launch is part of it: that is where its input is prepared.
static void begin_step(struct cutter *cutter, const struct gp_launch *first) {
    int64_t correlation = first->correlation;
    struct gp_step *step = &cutter->step;
    step->launches_to = correlation;
    finish_step(cutter, step, first->start_ns == INT64_MAX ? GP_NULL : first->start_ns);
    step->number++;
    step->start_ns = step->number > 0 && step->end_ns != GP_NULL ? step->end_ns : INT64_MAX;
    step->launches_from = correlation;
    step->work_count = 0;
    cutter->length = 0;
}

static void take_launch(struct cutter *cutter, const struct gp_launch *launch) {
    struct gp_step *step = &cutter->step;
    if (step->number < 0) {
        return;
    }
    if (cutter->steps->count == cutter->first) {
        step->start_ns = GP_MIN(step->start_ns, launch->start_ns);
    }
    step->end_ns = GP_MAX(step->end_ns, launch->end_ns);
    step->work_count += launch->work_count;
    step->launches_to = launch->correlation + (launch->correlation < INT64_MAX);
    if (++cutter->length <= cutter->pattern->length) {
        cutter->usual = *step;
    }
}

// Launches wait in a ring until it is known whether a landmark follows them within the lead.
// Returns whether the loop is a fair part of the run, and not just of the sample.
static bool cut_at_landmarks(struct cutter *cutter) {
    const struct gp_pattern *pattern = cutter->pattern;
    struct gp_launches *launches = gp_launches_open(cutter->trace, cutter->step.process);
    size_t mask = 1;
    while (mask < pattern->lead) {
        mask = 2 * mask + 1;
    }
    struct gp_launch *ring = gp_allocate(mask + 1, sizeof *ring);
    size_t read = 0;
    size_t taken = 0;
    while (gp_launches_next(launches, &ring[read & mask])) {
        bool is_landmark =
            gp_launch_sign(&ring[read & mask], pattern->is_context) == pattern->landmark;
        read++;
        if (is_landmark) {
            begin_step(cutter, &ring[taken & mask]);
        }
        while (taken < read && (is_landmark || read - taken > pattern->lead)) {
            take_launch(cutter, &ring[taken++ & mask]);
        }
    }
    while (taken < read) {
        take_launch(cutter, &ring[taken++ & mask]);
    }
    if (2 * cutter->length > pattern->length) { // Less is the program's ending, or a cut.
        finish_step(cutter, &cutter->usual, GP_NULL);
    }
    free(ring);
    gp_launches_close(launches);
    return read <= SAMPLE_LAUNCHES ||
           3 * (size_t)(cutter->step.number + 1) * pattern->length >= read;
}

static size_t count_work(const struct gp_trace *trace, int64_t process) {
    struct gp_launches *launches = gp_launches_open(trace, process);
    size_t count = gp_launches_work_count(launches);
    gp_launches_close(launches);
    return count;
}

void gp_find_repeated_steps(struct gp_steps *steps, const struct gp_selection *whole,
                            int64_t process) {
    const struct gp_trace *trace = gp_selection_trace(whole);
    const gp_spans *gaps = &gp_selection_coverage(whole)->of_process[process];
    // The start of a run shows where its loop begins, but that of a long one may be all set-up.
    static const double shares[] = {0, 0.5};
    size_t tries = count_work(trace, process) > SAMPLE_LAUNCHES ? GP_COUNT_OF(shares) : 1;
    for (size_t i = 0; i < tries; i++) {
        struct gp_pattern pattern;
        struct gp_step none = {
            .process = process, .number = -1, .end_ns = GP_NULL, .iterations = 1};
        struct cutter cutter = {trace, &pattern, steps, steps->count, none, 0, none, gaps};
        if (learn_pattern(trace, process, shares[i], &pattern) && cut_at_landmarks(&cutter) &&
            steps->count - cutter.first >= GP_FEWEST_ITERATIONS) {
            return;
        }
        steps->count = cutter.first;
    }
}
