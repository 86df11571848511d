// Turns a trace's windows into the gaps between them.
#include "coverage.h"

#include "gpuperf/map.h"
#include "memos.h"

static const struct gp_window all_time = {-GP_TIME_LIMIT, GP_TIME_LIMIT};

static int compare_spans(const void *left, const void *right) {
    return GP_COMPARE(((const struct gp_window *)left)->from_ns,
                      ((const struct gp_window *)right)->from_ns);
}

void gp_spans_unite(gp_spans *spans) {
    gp_sort(spans->items, spans->count, sizeof *spans->items, compare_spans);
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        struct gp_window span = spans->items[i];
        if (kept && span.from_ns <= spans->items[kept - 1].to_ns) {
            spans->items[kept - 1].to_ns = GP_MAX(spans->items[kept - 1].to_ns, span.to_ns);
        } else if (span.from_ns < span.to_ns) {
            spans->items[kept++] = span;
        }
    }
    spans->count = kept;
}

size_t gp_spans_ended_by(const gp_spans *spans, int64_t ns) {
    size_t low = 0;
    for (size_t high = spans->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (spans->items[middle].to_ns <= ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int64_t gp_spans_overlap_ns(const gp_spans *spans, struct gp_window span) {
    int64_t overlap_ns = 0;
    for (size_t i = gp_spans_ended_by(spans, span.from_ns);
         span.from_ns < span.to_ns && i < spans->count && spans->items[i].from_ns < span.to_ns;
         i++) {
        overlap_ns += GP_MIN(span.to_ns, spans->items[i].to_ns) -
                      GP_MAX(span.from_ns, spans->items[i].from_ns);
    }
    return overlap_ns;
}

int64_t gp_recorded_until(const gp_spans *gaps, int64_t ns) {
    size_t next = gp_spans_ended_by(gaps, ns);
    return next < gaps->count ? GP_MAX(ns, gaps->items[next].from_ns) : INT64_MAX;
}

int64_t gp_recorded_ns(const gp_spans *gaps, struct gp_window span) {
    return span.to_ns > span.from_ns ? span.to_ns - span.from_ns - gp_spans_overlap_ns(gaps, span)
                                     : 0;
}

static int64_t known_or(int64_t ns, int64_t fallback_ns) {
    return ns == GP_NULL ? fallback_ns : ns;
}

struct gp_window gp_span_of_window(const struct gp_trace *trace,
                                   const struct gp_window_row *window) {
    int64_t start_ns = known_or(window->start, known_or(gp_trace_start_ns(trace), 0));
    int64_t end_ns = known_or(window->end, GP_GET(trace, process, window->process)->end);
    end_ns = known_or(end_ns, GP_GET(trace, recording, window->recording)->end);
    end_ns = known_or(end_ns, gp_trace_end_ns(trace));
    return (struct gp_window){start_ns, GP_MAX(start_ns, end_ns)};
}

// Adds the parts of `within` that the windows leave out.
static void add_gaps(gp_spans *gaps, const gp_spans *windows, struct gp_window within) {
    for (size_t i = 0; i <= windows->count; i++) {
        int64_t from_ns = i ? windows->items[i - 1].to_ns : within.from_ns;
        int64_t to_ns = i < windows->count ? windows->items[i].from_ns : within.to_ns;
        GP_PUSH(*gaps,
                (struct gp_window){GP_MAX(from_ns, within.from_ns), GP_MIN(to_ns, within.to_ns)});
    }
    gp_spans_unite(gaps);
}

static void add_all(gp_spans *into, const gp_spans *from) {
    for (size_t i = 0; i < from->count; i++) {
        GP_PUSH(*into, from->items[i]);
    }
}

// The windows of one process, or those that bound one recording.
struct owner {
    bool has_windows; // Perhaps only empty ones.
    bool uses_gpu;
    int64_t first_ns;
    gp_spans windows;
};

// Those of the processes, then those of the recordings, then one that stands for no recording.
static struct owner *sort_windows(const struct gp_trace *trace, size_t count) {
    struct owner *owners = gp_allocate(count, sizeof *owners);
    for (size_t i = 0; i < gp_trace_count(trace, GP_WINDOW); i++) {
        const struct gp_window_row *window = GP_GET(trace, window, i);
        if (window->process == GP_NULL && window->recording == GP_NULL) {
            continue;
        }
        struct owner *owner = window->process != GP_NULL
                                  ? &owners[window->process]
                                  : &owners[gp_trace_count(trace, GP_PROCESS) + window->recording];
        struct gp_window span = gp_span_of_window(trace, window);
        owner->first_ns = owner->has_windows ? GP_MIN(owner->first_ns, span.from_ns) : span.from_ns;
        owner->has_windows = true;
        GP_PUSH(owner->windows, span);
    }
    for (size_t i = 0; i < count; i++) {
        gp_spans_unite(&owners[i].windows);
    }
    return owners;
}

// A process that is recorded from its start has no window until it is first stopped, and so none in
// the parts that had ended by then.
static struct gp_window time_before_windows(const struct gp_trace *trace,
                                            const struct gp_process_row *process,
                                            const struct owner *owner) {
    struct gp_window span = {known_or(process->start, all_time.from_ns),
                             known_or(process->end, all_time.to_ns)};
    if (owner->has_windows) {
        span.to_ns = span.from_ns;
        for (size_t i = 0; i < gp_trace_count(trace, GP_PART); i++) {
            const struct gp_part_row *part = GP_GET(trace, part, i);
            if (part->recording == process->recording && part->end <= owner->first_ns) {
                span.to_ns = GP_MAX(span.to_ns, part->end);
            }
        }
    }
    return span;
}

static void mark_gpu_users(struct owner *owners, const struct gp_trace *trace) {
    for (size_t i = 0; i < gp_trace_count(trace, GP_STREAM); i++) {
        int64_t process = GP_GET(trace, stream, i)->process;
        if (process != GP_NULL) {
            owners[process].uses_gpu = true;
        }
    }
}

// A process has no gap of its own before it meets CUDA or NVTX, or after it has ended.
static void cover_processes(struct gp_coverage *coverage, const struct gp_trace *trace) {
    size_t processes = gp_trace_count(trace, GP_PROCESS);
    size_t count = processes + gp_trace_count(trace, GP_RECORDING) + 1;
    struct owner *owners = sort_windows(trace, count);
    mark_gpu_users(owners, trace);
    gp_spans recorded = {0};
    for (size_t id = 0; id < processes; id++) {
        const struct gp_process_row *process = GP_GET(trace, process, id);
        const struct owner *bounds =
            &owners[process->recording == GP_NULL ? count - 1 : processes + process->recording];
        struct gp_window life = {owners[id].first_ns,
                                 known_or(process->end, known_or(gp_trace_end_ns(trace), 0))};
        if (bounds->has_windows) {
            add_gaps(&coverage->of_process[id], &bounds->windows, all_time);
        }
        if (owners[id].uses_gpu) {
            add_gaps(&recorded, &coverage->of_process[id],
                     time_before_windows(trace, process, &owners[id]));
        }
        if (owners[id].has_windows) {
            coverage->lives[id] = life;
            add_gaps(&coverage->of_process[id], &owners[id].windows, life);
            add_gaps(&recorded, &coverage->of_process[id], life);
        }
    }
    // A process that never used CUDA has no windows, and does not make a gap recorded.
    bool has_own_windows = false;
    for (size_t i = 0; i < count; i++) {
        has_own_windows |= i < processes && owners[i].has_windows;
        if (i >= processes && !has_own_windows) {
            add_all(&recorded, &owners[i].windows);
        }
        free(owners[i].windows.items);
    }
    gp_spans_unite(&recorded);
    add_gaps(&coverage->of_trace, &recorded, all_time);
    free(recorded.items);
    free(owners);
}

static void cover_devices(struct gp_coverage *coverage, const struct gp_trace *trace) {
    size_t devices = gp_trace_count(trace, GP_DEVICE);
    struct gp_map seen = {0};
    for (size_t i = 0; i < gp_trace_count(trace, GP_STREAM); i++) {
        const struct gp_stream_row *stream = GP_GET(trace, stream, i);
        if (stream->device != GP_NULL && stream->process != GP_NULL &&
            (*gp_map_at(&seen, stream->device << 32 | stream->process, 0))++ == 0) {
            add_all(&coverage->of_device[stream->device], &coverage->of_process[stream->process]);
        }
    }
    // A process that lived and died between two windows has no stream to say which GPU it used.
    for (size_t device = 0; device <= devices; device++) {
        add_all(&coverage->of_device[device], &coverage->of_trace);
        gp_spans_unite(&coverage->of_device[device]);
    }
    gp_map_free(&seen);
}

// The lists of the processes and of the devices are one allocation.
struct owned_coverage {
    struct gp_coverage coverage;
    size_t list_count;
    gp_spans lists[];
};

static void *build_coverage(const struct gp_selection *whole) {
    const struct gp_trace *trace = gp_selection_trace(whole);
    size_t processes = gp_trace_count(trace, GP_PROCESS);
    size_t count = processes + gp_trace_count(trace, GP_DEVICE) + 1;
    struct owned_coverage *owned = gp_allocate(1, sizeof *owned + count * sizeof(gp_spans));
    struct gp_coverage *coverage = &owned->coverage;
    owned->list_count = count;
    coverage->lives = gp_allocate(processes + 1, sizeof *coverage->lives);
    coverage->of_process = owned->lists;
    coverage->of_device = owned->lists + processes;
    int64_t sample = gp_trace_find_text(trace, GP_CAUSE_SAMPLE);
    for (size_t i = 0; i < gp_trace_count(trace, GP_WINDOW); i++) {
        // Without the window that bounds them, as in a timeline, samples cannot be scaled up.
        const struct gp_window_row *window = GP_GET(trace, window, i);
        coverage->is_sampled |= window->cause == sample && window->process == GP_NULL;
    }
    if (gp_trace_count(trace, GP_WINDOW)) {
        cover_processes(coverage, trace);
        cover_devices(coverage, trace);
    }
    return owned;
}

static void release_coverage(void *table) {
    struct owned_coverage *owned = table;
    for (size_t i = 0; i < owned->list_count; i++) {
        free(owned->lists[i].items);
    }
    free(owned->coverage.of_trace.items);
    free(owned->coverage.lives);
    free(owned);
}

const struct gp_coverage *gp_selection_coverage(const struct gp_selection *selection) {
    static const struct gp_memo memo = {GP_MEMO_COVERAGE, build_coverage, release_coverage};
    return gp_selection_memo(selection, &memo);
}
