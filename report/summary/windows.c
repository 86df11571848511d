// Totals and lists a trace's windows.
#include "windows.h"

#include "gpuperf/text.h"
#include "group/bounds.h"
#include "scan/coverage.h"
#include "sections.h"

#define WINDOWS_IN_TEXT 20

struct gp_window gp_selected_span(const struct gp_selection *selection) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    struct gp_window window = gp_selection_window(selection);
    if (gp_trace_start_ns(trace) == GP_NULL) {
        return (struct gp_window){GP_NULL, GP_NULL};
    }
    int64_t from_ns = GP_MAX(window.from_ns, gp_trace_start_ns(trace));
    return (struct gp_window){from_ns,
                              GP_MAX(from_ns, GP_MIN(window.to_ns, gp_trace_end_ns(trace)))};
}

struct gp_window gp_recorded_span(const struct gp_selection *selection) {
    const gp_spans *gaps = &gp_selection_coverage(selection)->of_trace;
    struct gp_window span = gp_selected_span(selection);
    if (span.from_ns == GP_NULL || !gp_recorded_ns(gaps, span)) {
        return span;
    }
    for (size_t i = 0; i < gaps->count; i++) {
        const struct gp_window *gap = &gaps->items[i];
        if (gap->from_ns <= span.from_ns) {
            span.from_ns = GP_MAX(span.from_ns, gap->to_ns);
        } else if (gap->to_ns >= span.to_ns) {
            span.to_ns = GP_MIN(span.to_ns, gap->from_ns);
        }
    }
    return span;
}

// Less than the run, if that was paused or the trace is a part of it.
static int64_t time_under_sampling_ns(const struct gp_trace *trace, struct gp_window span) {
    int64_t cause = gp_trace_find_text(trace, GP_CAUSE_SAMPLE);
    gp_spans bounds = {0};
    for (size_t i = 0; i < gp_trace_count(trace, GP_WINDOW); i++) {
        const struct gp_window_row *window = GP_GET(trace, window, i);
        if (window->cause == cause && window->process == GP_NULL) {
            GP_PUSH(bounds, gp_span_of_window(trace, window));
        }
    }
    gp_spans_unite(&bounds);
    int64_t ns = gp_spans_overlap_ns(&bounds, span);
    free(bounds.items);
    return ns;
}

// The caller frees it.
static char *remark_on_samples(const struct gp_trace *trace, struct gp_window span, int64_t count) {
    return gp_format(" Estimates are for the %s under sampling%s.",
                     gp_show_duration(time_under_sampling_ns(trace, span)).text,
                     count < GP_ENOUGH_SAMPLES
                         ? ". So few samples can miss a burst of work, and the bounds with it"
                         : ", with bounds at 95%");
}

void gp_print_recorded_time(struct gp_page *page, const struct gp_selection *selection) {
    const struct gp_coverage *coverage = gp_selection_coverage(selection);
    const gp_spans *gaps = &coverage->of_trace;
    struct gp_window span = gp_selected_span(selection);
    int64_t recorded_ns = span.from_ns == GP_NULL ? GP_NULL : gp_recorded_ns(gaps, span);
    if (page->listing.format == GP_FORMAT_JSON) {
        gp_json_integer(&page->json, "recorded_ns", recorded_ns);
        gp_json_bool(&page->json, "sampled", coverage->is_sampled);
    }
    if (recorded_ns == GP_NULL || recorded_ns == span.to_ns - span.from_ns) {
        return;
    }
    int64_t count = gp_recorded_until(gaps, span.from_ns) > span.from_ns;
    count +=
        (int64_t)(gp_spans_ended_by(gaps, span.to_ns - 1) - gp_spans_ended_by(gaps, span.from_ns));
    char *remark =
        coverage->is_sampled ? remark_on_samples(gp_selection_trace(selection), span, count) : NULL;
    gp_page_paragraph(
        page, GP_PLAIN, "%s of %s was recorded, in %s %s%s.%s", gp_show_duration(recorded_ns).text,
        gp_show_duration(span.to_ns - span.from_ns).text, gp_show_count(count).text,
        coverage->is_sampled ? "sample" : "window", count == 1 ? "" : "s", remark ? remark : "");
    free(remark);
}

// An empty window only says that its process started dormant.
static bool is_listed(const struct gp_window_row *window) {
    return window->end == GP_NULL || window->end != window->start;
}

void gp_print_windows(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"pid", "pid", .type = GP_CELL_NUMBER, .absent = "all"},
        {"start_ns", "from", .type = GP_CELL_TIME},
        {"end_ns", "to", .type = GP_CELL_TIME},
        {"duration_ns", "lasting", .type = GP_CELL_DURATION},
        {"first_step", "from step", .type = GP_CELL_NUMBER},
        {"cause", "opened by", .type = GP_CELL_TEXT},
    };
    size_t most = gp_limited(page, gp_page_is_text(page) && !page->listing.limit ? WINDOWS_IN_TEXT
                                                                                 : SIZE_MAX);
    size_t count = 0;
    struct gp_table table = GP_BEGIN_TABLE(page, "windows", "Windows", columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < gp_trace_count(trace, GP_WINDOW); i++) {
        const struct gp_window_row *window = GP_GET(trace, window, i);
        if (is_listed(window) && count++ < most) {
            struct gp_window span = gp_span_of_window(trace, window);
            gp_cell_number(&table, GP_GET(trace, process, window->process)->pid);
            gp_cell_time(&table, trace, span.from_ns);
            gp_cell_time(&table, trace, span.to_ns);
            gp_cell_number(&table, span.to_ns - span.from_ns);
            gp_cell_number(&table, window->first_step);
            gp_cell_string(&table, trace, window->cause);
        }
    }
    gp_table_end(&table);
    if (count > most) {
        gp_page_paragraph(page, GP_FAINT, "%zu more windows; --limit %zu shows all.", count - most,
                          count);
    }
}
