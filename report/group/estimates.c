// Groups the rows once more, by process and cluster of samples too, and scales each process's part
// by the time in which it was sampled over the time that its samples cover.
#include "estimates.h"

#include <math.h>

#include "bounds.h"
#include "gpuperf/sort.h"
#include "scan/coverage.h"

// Tracing slows a program that is bound by launches, which then does less in a sample than outside.
// The upper bounds allow for that: about this much for each record, and this share at most.
#define COST_OF_CALL_NS 5000.0
#define COST_OF_WORK_NS 1000.0
#define LARGEST_COST_SHARE 0.6
// A process with fewer samples may have been brief enough to get none.
#define SAMPLES_OF_A_LASTING_PROCESS 3

struct sampled_process {
    gp_spans samples;
    gp_spans sampling; // When it was alive and samples were being taken.
    double seen_ns;
    double sampled_ns;
    double weight; // 0 if it has no sample.
    double cost_share;
};

struct sampling {
    struct gp_key key; // Its value holds a row's process and cluster.
    gp_spans samples;  // Those that processes took together are one.
    struct sampled_process *processes;
    struct gp_sampling_design design;
};

static struct gp_window clip(struct gp_window span, struct gp_window within) {
    return (struct gp_window){GP_MAX(span.from_ns, within.from_ns),
                              GP_MIN(span.to_ns, within.to_ns)};
}

// Work that ran on after a sample is still that sample's.
static size_t cluster_at(const struct sampling *sampling, int64_t ns) {
    size_t position = gp_spans_ended_by(&sampling->samples, ns);
    position -= position && (position == sampling->samples.count ||
                             ns < sampling->samples.items[position].from_ns);
    return position % sampling->design.cluster_count;
}

static const int64_t *cluster_values(const struct gp_key *key, struct gp_view *view,
                                     int64_t *scratch) {
    const struct gp_chunk *chunk = gp_view_chunk(view);
    const int64_t *starts = gp_batch_role(gp_view_batch(view), GP_ROLE_START);
    for (size_t row = 0; row < chunk->rows; row++) {
        scratch[row] = chunk->process * GP_MOST_CLUSTERS +
                       (int64_t)cluster_at((const struct sampling *)key, starts[row]);
    }
    return scratch;
}

static void gather_samples(struct sampling *sampling, const struct gp_selection *selection) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    int64_t cause = gp_trace_find_text(trace, GP_CAUSE_SAMPLE);
    for (size_t i = 0; i < gp_trace_count(trace, GP_WINDOW); i++) {
        const struct gp_window_row *window = GP_GET(trace, window, i);
        struct gp_window span =
            clip(gp_span_of_window(trace, window), gp_selection_window(selection));
        if (window->cause != cause) {
            continue;
        }
        if (window->process != GP_NULL) {
            GP_PUSH(sampling->processes[window->process].samples, span);
            GP_PUSH(sampling->samples, span);
        }
        for (size_t id = 0; window->process == GP_NULL && id < gp_trace_count(trace, GP_PROCESS);
             id++) {
            if (GP_GET(trace, process, id)->recording == window->recording) {
                GP_PUSH(sampling->processes[id].sampling, span);
            }
        }
    }
    gp_spans_unite(&sampling->samples);
}

static double count_rows(const struct gp_trace *trace, gp_kind_set kinds, int64_t process) {
    double rows = 0;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        struct gp_chunks chunks = gp_trace_process_chunks(trace, kind, process);
        for (size_t i = 0; (kinds & GP_KIND_BIT(kind)) && i < chunks.count; i++) {
            rows += (double)chunks.items[i].rows;
        }
    }
    return rows;
}

static void time_process(struct sampled_process *process, struct gp_window life) {
    gp_spans_unite(&process->samples);
    gp_spans_unite(&process->sampling);
    process->seen_ns = (double)gp_spans_overlap_ns(&process->samples, life);
    process->sampled_ns = (double)gp_spans_overlap_ns(&process->sampling, life);
}

static bool is_brief(const struct sampled_process *process) {
    return process->samples.count < SAMPLES_OF_A_LASTING_PROCESS;
}

// The brief processes that were seen stand for those that were not, so they are scaled as one.
static double weigh_brief_processes(const struct sampling *sampling, size_t count) {
    double seen_ns = 0;
    double sampled_ns = 0;
    for (size_t id = 0; id < count; id++) {
        if (is_brief(&sampling->processes[id])) {
            seen_ns += sampling->processes[id].seen_ns;
            sampled_ns += sampling->processes[id].sampled_ns;
        }
    }
    return seen_ns > 0 ? sampled_ns / seen_ns : 0;
}

static void weigh_process(struct sampling *sampling, const struct gp_selection *selection,
                          int64_t id, double brief_weight) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    const struct gp_coverage *coverage = gp_selection_coverage(selection);
    struct sampled_process *process = &sampling->processes[id];
    struct gp_window life = coverage->lives[id];
    double seen_ns = process->seen_ns;
    if (seen_ns == 0) {
        return;
    }
    process->weight = fmax(1, is_brief(process) ? brief_weight : process->sampled_ns / seen_ns);
    double cost_ns = COST_OF_CALL_NS * count_rows(trace, GP_KIND_BIT(GP_API), id) +
                     COST_OF_WORK_NS * count_rows(trace, GP_GPU_KINDS, id);
    double recorded_ns = fmax(seen_ns, (double)gp_recorded_ns(&coverage->of_process[id], life));
    process->cost_share = fmin(LARGEST_COST_SHARE, cost_ns / recorded_ns);
    for (size_t i = 0; i < process->samples.count; i++) {
        struct gp_window sample = process->samples.items[i];
        sampling->design.shares[cluster_at(sampling, sample.from_ns)] +=
            process->weight * (double)(sample.to_ns - sample.from_ns);
    }
}

static void design_sampling(struct sampling *sampling, const struct gp_selection *selection) {
    struct gp_sampling_design *design = &sampling->design;
    gather_samples(sampling, selection);
    design->sample_count = GP_MAX(sampling->samples.count, 1);
    design->cluster_count = GP_MIN(design->sample_count, GP_MOST_CLUSTERS);
    size_t processes = gp_trace_count(gp_selection_trace(selection), GP_PROCESS);
    for (size_t id = 0; id < processes; id++) {
        time_process(&sampling->processes[id], gp_selection_coverage(selection)->lives[id]);
    }
    double brief_weight = weigh_brief_processes(sampling, processes);
    for (size_t id = 0; id < processes; id++) {
        weigh_process(sampling, selection, (int64_t)id, brief_weight);
    }
    double sum = 0;
    for (size_t i = 0; i < design->cluster_count; i++) {
        sum += design->shares[i];
    }
    for (size_t i = 0; sum > 0 && i < design->cluster_count; i++) {
        design->shares[i] /= sum;
    }
    gp_complete_design(design);
}

// One group's calls, or its time.
struct amounts {
    double unsampled;
    double seen;
    double at_full_speed; // The estimate, were tracing as costly as is allowed for.
    double scaled[GP_MOST_CLUSTERS];
};

static void add_amount(struct amounts *amounts, const struct sampling *sampling, int64_t place,
                       int64_t amount) {
    const struct sampled_process *process = &sampling->processes[place / GP_MOST_CLUSTERS];
    *(process->weight > 0 ? &amounts->seen : &amounts->unsampled) += (double)amount;
    amounts->scaled[place % GP_MOST_CLUSTERS] += process->weight * (double)amount;
    amounts->at_full_speed += process->weight * (double)amount / (1 - process->cost_share);
}

static int64_t whole_number(double value) {
    return isnan(value) ? GP_NULL : llround(fmin(value, (double)GP_TIME_LIMIT));
}

// Writes the estimate and its two bounds.
static void conclude(const struct sampling *sampling, const struct amounts *amounts,
                     int64_t *values) {
    struct gp_bounds bounds = {0};
    if (amounts->seen > 0) {
        bounds = gp_bound(&sampling->design, amounts->scaled);
        bounds.low = bounds.low < amounts->seen ? amounts->seen : bounds.low;
        bounds.high *= amounts->at_full_speed / bounds.estimate;
    }
    values[0] = whole_number(amounts->unsampled + bounds.estimate);
    values[1] = whole_number(amounts->unsampled + bounds.low);
    values[2] = whole_number(amounts->unsampled + bounds.high);
}

// The parts are taken a group at a time, since there may be a great many groups.
static void estimate_from_parts(const struct sampling *sampling, const struct gp_groups *parts,
                                struct gp_groups *groups, struct gp_group_estimates *estimates) {
    size_t key_count = groups->plan.key_count;
    struct gp_sort_item *order = gp_allocate(2 * parts->count + 1, sizeof *order);
    for (size_t i = 0; i < parts->count; i++) {
        order[i] =
            (struct gp_sort_item){(int64_t)gp_groups_find(groups, gp_group_values(parts, i)), i};
    }
    gp_sort_by_key(order, order + parts->count, parts->count);
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        struct amounts calls = {0};
        struct amounts time = {0};
        for (; end < parts->count && order[end].key == order[first].key; end++) {
            const struct gp_group *part = gp_group_at(parts, order[end].position);
            int64_t place = gp_group_values(parts, order[end].position)[key_count];
            add_amount(&calls, sampling, place, part->calls);
            add_amount(&time, sampling, place, part->sums[GP_SUM_TIME].total);
        }
        int64_t *values = estimates[order[first].key].values;
        conclude(sampling, &calls, values + GP_ESTIMATED_CALLS);
        if (gp_group_at(groups, order[first].key)->sums[GP_SUM_TIME].count) {
            conclude(sampling, &time, values + GP_ESTIMATED_NS);
        }
    }
    free(order);
}

struct gp_group_estimates *gp_estimate_groups(const struct gp_selection *selection,
                                              struct gp_groups *groups) {
    struct gp_group_estimates *estimates = gp_allocate(groups->count + 1, sizeof *estimates);
    for (size_t i = 0; i < groups->count * GP_ESTIMATED_COUNT; i++) {
        estimates[i / GP_ESTIMATED_COUNT].values[i % GP_ESTIMATED_COUNT] = GP_NULL;
    }
    if (groups->plan.key_count == GP_MOST_KEYS || !gp_selection_coverage(selection)->is_sampled) {
        return estimates;
    }
    size_t processes = gp_trace_count(gp_selection_trace(selection), GP_PROCESS);
    struct sampling sampling = {
        .key = {"cluster", .kinds = GP_EVERY_KIND, .values = cluster_values},
        .processes = gp_allocate(processes + 1, sizeof *sampling.processes)};
    design_sampling(&sampling, selection);
    struct gp_plan plan = groups->plan;
    plan.keys[plan.key_count++] = &sampling.key;
    plan.measures = 0;
    struct gp_groups parts = gp_group_rows(selection, &plan);
    estimate_from_parts(&sampling, &parts, groups, estimates);
    gp_groups_free(&parts);
    for (size_t id = 0; id < processes; id++) {
        free(sampling.processes[id].samples.items);
        free(sampling.processes[id].sampling.items);
    }
    free(sampling.processes);
    free(sampling.samples.items);
    return estimates;
}
