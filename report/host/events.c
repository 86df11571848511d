// Makes a trace's events into metrics, and sums their counts.
#include "events.h"

#include <math.h>

#include "scan/filter.h"
#include "scan/memos.h"

// A group's sums: these for each event, and then those for FLOP/s.
enum {
    SUM_VALUE,
    SUM_ENABLED,
    SUM_RUNNING,
    SUMS_OF_AN_EVENT
};

// Work is summed in units of this and a remainder, so that that of a long run fits.
enum {
    SUM_WORK_UNITS,
    SUM_WORK_REST,
    SUM_WORK_NS,
    SUMS_OF_WORK
};
#define FLOP_UNIT 1024

size_t gp_event_sum_count(const struct gp_events *events) {
    return events ? SUMS_OF_AN_EVENT * events->count + SUMS_OF_WORK : 0;
}

static size_t first_sum(const struct gp_groups *groups, size_t event) {
    return groups->first_event_sum + SUMS_OF_AN_EVENT * event;
}

double gp_event_count(const struct gp_subject *subject, size_t event) {
    const struct gp_perf_event_row *row = subject->groups->plan.events->rows[event];
    const struct gp_sum *sums = subject->group->sums + first_sum(subject->groups, event);
    double count = (double)sums[SUM_VALUE].total;
    double enabled_ns = (double)sums[SUM_ENABLED].total;
    double running_ns = (double)sums[SUM_RUNNING].total;
    if (!sums[SUM_VALUE].count || (enabled_ns > 0 && running_ns <= 0)) {
        return NAN;
    }
    // Such an event is not running while its thread is on the other kind of core.
    if (row->core == GP_NULL && running_ns < enabled_ns) {
        count *= enabled_ns / running_ns;
    }
    return row->scale == GP_NULL ? count : count * gp_to_real(row->scale);
}

double gp_event_counted_percent(const struct gp_subject *subject, size_t event) {
    const struct gp_sum *sums = subject->group->sums + first_sum(subject->groups, event);
    double share = (double)sums[SUM_RUNNING].total / (double)sums[SUM_ENABLED].total;
    return sums[SUM_ENABLED].total > 0 ? 100 * fmin(share, 1) : NAN;
}

double gp_event_ipc(const struct gp_subject *subject) {
    const struct gp_events *events = subject->groups->plan.events;
    return events->cycles < 0 ? NAN
                              : gp_event_count(subject, events->instructions) /
                                    gp_event_count(subject, events->cycles);
}

static int64_t real_cell(double value) {
    return isfinite(value) && value >= 0 ? gp_from_real(round(1e6 * value) / 1e6) : GP_NULL;
}

static int64_t count_cell(const struct gp_subject *subject, int metric) {
    const struct gp_events *events = subject->groups->plan.events;
    double count = gp_event_count(subject, metric);
    if (events->metrics[metric].column.type == GP_CELL_RATE) {
        return real_cell(count);
    }
    return count >= 0 && count < 0x1p63 ? llround(count) : GP_NULL;
}

static int64_t share_cell(const struct gp_subject *subject, int metric) {
    return real_cell(
        gp_event_counted_percent(subject, metric - subject->groups->plan.events->count));
}

static int64_t ipc_cell(const struct gp_subject *subject, int unused) {
    (void)unused;
    return real_cell(gp_event_ipc(subject));
}

static int64_t flop_cell(const struct gp_subject *subject, int unused) {
    (void)unused;
    const struct gp_sum *sums =
        subject->group->sums + first_sum(subject->groups, subject->groups->plan.events->count);
    return real_cell(
        ((double)sums[SUM_WORK_UNITS].total * FLOP_UNIT + (double)sums[SUM_WORK_REST].total) /
        (double)sums[SUM_WORK_NS].total);
}

static void add_metric(struct gp_events *events, size_t position, struct gp_table_column column,
                       int64_t (*value)(const struct gp_subject *, int),
                       enum gp_metric_standing standing) {
    events->metrics[position] =
        (struct gp_metric){column, "", GP_MEASURE_EVENTS, value, (int)position, standing};
}

static void add_event_metrics(struct gp_events *events, const struct gp_trace *trace,
                              size_t event) {
    const struct gp_perf_event_row *row = events->rows[event];
    const char *name = gp_trace_text(trace, row->name);
    enum gp_cell_type type = row->unit == gp_trace_find_text(trace, "ns") ? GP_CELL_DURATION
                             : row->scale != GP_NULL                      ? GP_CELL_RATE
                                                                          : GP_CELL_COUNT;
    bool is_forbidden = row->status == gp_trace_find_text(trace, GP_NOT_PERMITTED);
    const char *absent = is_forbidden             ? GP_NOT_PERMITTED
                         : row->status != GP_NULL ? GP_NOT_SUPPORTED
                                                  : NULL;
    char *heading = gp_printable(name);
    add_metric(events, event,
               (struct gp_table_column){gp_format("%s", name), heading, type, 0, absent},
               count_cell, GP_USUAL);
    add_metric(events, events->count + event,
               (struct gp_table_column){gp_format("%s_counted_percent", name),
                                        gp_format("%s counted", heading), GP_CELL_PERCENT, 0, NULL},
               share_cell, GP_WHEN_PARTIAL);
}

// They must count the same code: in the same spaces, on the same kind of core.
static void pair_for_ipc(struct gp_events *events, const struct gp_trace *trace) {
    events->instructions = events->cycles = -1;
    for (size_t pair = events->count * events->count; pair-- > 0;) {
        const struct gp_perf_event_row *a = events->rows[pair / events->count];
        const struct gp_perf_event_row *b = events->rows[pair % events->count];
        if (a->meaning == gp_trace_find_text(trace, GP_MEANS_INSTRUCTIONS) &&
            b->meaning == gp_trace_find_text(trace, GP_MEANS_CYCLES) &&
            a->user_only == b->user_only && a->core == b->core) {
            events->instructions = (int)(pair / events->count);
            events->cycles = (int)(pair % events->count);
        }
    }
}

static size_t position_of(const struct gp_events *events, int64_t name) {
    size_t position = 0;
    while (position < events->count && events->rows[position]->name != name) {
        position++;
    }
    return position;
}

static void *build_events(const struct gp_selection *whole) {
    const struct gp_trace *trace = whole->trace;
    struct gp_events *events = gp_allocate(1, sizeof *events);
    for (size_t i = 0; i < gp_trace_count(trace, GP_PERF_EVENT); i++) {
        const struct gp_perf_event_row *row = GP_GET(trace, perf_event, (int64_t)i);
        if (row->name != GP_NULL && position_of(events, row->name) == events->count &&
            events->count < GP_MOST_EVENT_COLUMNS) {
            events->rows[events->count++] = row;
        }
    }
    for (size_t i = 0; i < events->count; i++) {
        add_event_metrics(events, trace, i);
    }
    pair_for_ipc(events, trace);
    add_metric(events, 2 * events->count,
               (struct gp_table_column){"ipc", "IPC", GP_CELL_RATIO, 0, NULL}, ipc_cell,
               GP_WHEN_NONZERO);
    add_metric(events, 2 * events->count + 1,
               (struct gp_table_column){"gflop_per_s", "GFLOP/s", GP_CELL_RATIO, 0, NULL},
               flop_cell, GP_WHEN_NONZERO);
    return events;
}

static void free_events(void *table) {
    struct gp_events *events = table;
    for (size_t i = 0; i < 2 * events->count; i++) {
        free((char *)events->metrics[i].column.member);
        free((char *)events->metrics[i].column.heading);
    }
    free(events);
}

const struct gp_events *gp_events_of(const struct gp_selection *selection) {
    static const struct gp_memo memo = {GP_MEMO_EVENTS, build_events, free_events};
    const struct gp_events *events = gp_trace_count(selection->trace, GP_PERF_EVENT)
                                         ? gp_selection_memo(selection, &memo)
                                         : NULL;
    return events && events->count ? events : NULL;
}

bool gp_suits_events(const struct gp_plan *plan) {
    bool suits = true;
    for (size_t i = 0; i < plan->key_count; i++) {
        suits &= gp_key_applies(plan->keys[i], GP_PERF_COUNT) && !plan->keys[i]->is_on_gpu;
    }
    return suits;
}

static bool uses_key(const struct gp_plan *plan, const struct gp_selection *selection,
                     const char *name) {
    bool is_used = false;
    for (size_t i = 0; i < plan->key_count; i++) {
        is_used |= strcmp(plan->keys[i]->name, name) == 0;
    }
    for (size_t i = 0; i < selection->filters.count; i++) {
        const struct gp_filter *filter = &selection->filters.items[i];
        is_used |= !filter->is_negated && strcmp(filter->key->name, name) == 0;
    }
    return is_used;
}

struct gp_rows gp_rows_for_events(const struct gp_plan *plan, struct gp_view *view,
                                  uint16_t *kept) {
    struct gp_rows rows = gp_view_rows(view);
    bool is_range = gp_view_chunk(view)->kind == GP_RANGE;
    if (is_range && (plan->measures & GP_MEASURE_RANGES)) {
        return rows;
    }
    bool is_by_range = uses_key(plan, gp_view_selection(view), "range");
    bool is_by_domain = uses_key(plan, gp_view_selection(view), "domain");
    const int64_t *marks = gp_batch_column(
        gp_view_batch(view), is_range ? GP_FIELD(range, payload) : GP_FIELD(perf_count, depth));
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        int64_t mark = marks[rows.items[i]];
        kept[count] = rows.items[i];
        // A domain's inner ranges are part of its outer ones.
        count += is_range || is_by_range ? mark != GP_NULL : mark == (is_by_domain ? 0 : GP_NULL);
    }
    return (struct gp_rows){kept, count};
}

static void tally_work(const struct gp_tally *tally) {
    struct gp_batch *batch = gp_view_batch(tally->view);
    const int64_t *payloads = gp_batch_column(batch, GP_FIELD(range, payload));
    const int64_t *durations = gp_batch_column(batch, GP_FIELD(range, duration));
    const int64_t *unfinished = gp_batch_column(batch, GP_FIELD(range, unfinished));
    for (size_t i = 0; i < tally->rows.count; i++) {
        size_t row = tally->rows.items[i];
        double work = gp_to_real(payloads[row]);
        if (work > 0 && work < 0x1p70 && durations[row] > 0 && unfinished[row] != 1) {
            struct gp_sum *sums = tally->targets[i]->sums +
                                  first_sum(tally->groups, tally->groups->plan.events->count);
            gp_sum_add(&sums[SUM_WORK_UNITS], (int64_t)(work / FLOP_UNIT));
            gp_sum_add(&sums[SUM_WORK_REST], (int64_t)fmod(work, FLOP_UNIT));
            gp_sum_add(&sums[SUM_WORK_NS], durations[row]);
        }
    }
}

void gp_tally_events(const struct gp_tally *tally) {
    if (gp_view_chunk(tally->view)->kind == GP_RANGE) {
        tally_work(tally);
        return;
    }
    const struct gp_events *events = tally->groups->plan.events;
    struct gp_batch *batch = gp_view_batch(tally->view);
    const int64_t *names = gp_batch_column(batch, GP_FIELD(perf_count, name));
    const int64_t *columns[SUMS_OF_AN_EVENT] = {
        gp_batch_column(batch, GP_FIELD(perf_count, value)),
        gp_batch_column(batch, GP_FIELD(perf_count, enabled)),
        gp_batch_column(batch, GP_FIELD(perf_count, running))};
    for (size_t i = 0; i < tally->rows.count; i++) {
        size_t row = tally->rows.items[i];
        size_t event = position_of(events, names[row]);
        for (size_t sum = 0; event < events->count && sum < SUMS_OF_AN_EVENT; sum++) {
            gp_sum_add(&tally->targets[i]->sums[first_sum(tally->groups, event) + sum],
                       columns[sum][row]);
        }
    }
}

static void put_events(struct gp_json *json, const struct gp_trace *trace,
                       const struct gp_events *events) {
    gp_json_begin_array(json, "events");
    for (size_t i = 0; i < events->count; i++) {
        const struct gp_perf_event_row *row = events->rows[i];
        gp_json_begin_object(json, NULL);
        gp_json_text(json, "name", gp_trace_text(trace, row->name));
        gp_json_text(json, "status",
                     row->status == GP_NULL ? "counted" : gp_trace_text(trace, row->status));
        gp_json_text(json, "unit", gp_trace_text(trace, row->unit));
        gp_json_bool(json, "user_only", row->user_only == 1);
        gp_json_end(json);
    }
    gp_json_end(json);
}

void gp_describe_events(struct gp_page *page, const struct gp_selection *selection,
                        const struct gp_plan *plan) {
    const struct gp_trace *trace = selection->trace;
    if (page->listing.format == GP_FORMAT_JSON) {
        put_events(&page->json, trace, plan->events);
    }
    struct gp_output user_only = {0};
    for (size_t i = 0; i < plan->events->count; i++) {
        const struct gp_perf_event_row *row = plan->events->rows[i];
        const char *name = gp_trace_text(trace, row->name);
        if (row->user_only == 1 && row->status == GP_NULL) {
            gp_put_format(&user_only, "%s%s", user_only.size ? ", " : "", name);
        }
        if (row->unit != GP_NULL && plan->events->metrics[i].column.type != GP_CELL_DURATION) {
            gp_page_paragraph(page, GP_FAINT, "%s is in %s.", name,
                              gp_trace_text(trace, row->unit));
        }
    }
    if (user_only.size) {
        gp_page_paragraph(page, GP_FAINT, "Counted in user space only: %.*s.", (int)user_only.size,
                          user_only.start);
    }
    gp_output_close(&user_only);
    if (uses_key(plan, selection, "range")) {
        gp_page_paragraph(page, GP_FAINT,
                          "A range's counts include those of the ranges within it.");
    } else if (selection->has_window && !uses_key(plan, selection, "domain")) {
        gp_page_paragraph(
            page, GP_PLAIN,
            "Despite --time, a count is taken whole, and may be of a thread's whole life.");
    }
}
