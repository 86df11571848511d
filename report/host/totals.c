// Sums the counts, samples and switches of a whole run.
#include "totals.h"

#include <math.h>

#include "events.h"
#include "group/report.h"

// An event is the figure "event" of its name, whatever its unit.
static const struct gp_figure event_count = {
    "event", "", GP_UNIT_COUNT, "wall_ns", .is_level = true, .is_vital = true};
static const struct gp_figure event_ns = {
    "event", "", GP_UNIT_NS, "wall_ns", .is_level = true, .is_vital = true};
static const struct gp_figure event_amount = {
    "event", "", GP_UNIT_RATIO, NULL, .is_level = true, .is_vital = true};
static const struct gp_figure counted = {"counted_percent", "counted", GP_UNIT_RATIO,
                                         .is_level = true, .is_hidden = true};
static const struct gp_figure ipc = {"ipc", "instructions per cycle", GP_UNIT_RATIO,
                                     .is_level = true};
static const struct gp_figure sampled_ns = {"sampled_ns", "sampled CPU time", GP_UNIT_NS,
                                            .per = "wall_ns"};
static const struct gp_figure switches = {"switches", "switches", .per = "wall_ns"};
static const struct gp_figure off_cpu_ns = {"off_cpu_ns", "time, over all threads", GP_UNIT_NS,
                                            .per = "switches"};

// The caller frees it. NULL if there is nothing to say.
static char *note_on(const struct gp_trace *trace, const struct gp_perf_event_row *row,
                     double percent) {
    if (row->status != GP_NULL) {
        return gp_format("%s", gp_trace_text(trace, row->status));
    }
    if (!(percent > 0)) {
        return gp_format("not counted");
    }
    struct gp_output note = {0};
    if (row->unit != GP_NULL && row->unit != gp_trace_find_text(trace, "ns")) {
        gp_put_format(&note, ", %s", gp_trace_text(trace, row->unit));
    }
    if (percent < 100) {
        gp_put_format(&note, ", %s %.1f%% of the time",
                      row->core == GP_NULL ? "scaled from" : "counted for",
                      floor(10 * percent) / 10);
    }
    gp_put_string(&note, row->user_only == 1 ? ", user space only" : "");
    char *text = note.size ? gp_format("%.*s", (int)note.size - 2, note.start + 2) : NULL;
    gp_output_close(&note);
    return text;
}

static void give_events(struct gp_totals *totals, const struct gp_selection *selection,
                        const struct gp_events *events) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    struct gp_groups groups = gp_group_rows(selection, &(struct gp_plan){.events = events});
    size_t only = gp_groups_find(&groups, &(int64_t){0});
    struct gp_subject all = {&groups, gp_group_at(&groups, only), 0, NULL};
    for (size_t i = 0; i < events->count; i++) {
        enum gp_cell_type type = events->metrics[i].column.type;
        const char *name = gp_trace_text(trace, events->rows[i]->name);
        const struct gp_figure *figure = type == GP_CELL_DURATION ? &event_ns
                                         : type == GP_CELL_RATE   ? &event_amount
                                                                  : &event_count;
        double percent = gp_event_counted_percent(&all, i);
        gp_give_figure(totals, figure, name, gp_event_count(&all, i));
        gp_note_figure(totals, figure, name, note_on(trace, events->rows[i], percent));
        gp_give_figure(totals, &counted, name, percent);
    }
    if (events->cycles >= 0) {
        gp_give_figure(totals, &ipc, NULL, gp_event_ipc(&all));
    }
    gp_groups_free(&groups);
}

static struct gp_report report_by(const struct gp_selection *selection, const char *key) {
    struct gp_report_spec spec;
    gp_specify_report(&spec, &(struct gp_report_request){key, "total", NULL}, NULL,
                      &(struct gp_error){0});
    return gp_make_report(selection, &spec);
}

static void give_switches(struct gp_totals *totals, const struct gp_selection *selection) {
    struct gp_report report = report_by(selection, "switch");
    for (size_t i = 0; i < report.groups.count; i++) {
        const struct gp_group *group = gp_group_at(&report.groups, report.ranking[i]);
        const char *name =
            gp_trace_text(report.trace, gp_group_values(&report.groups, report.ranking[i])[0]);
        gp_give_figure(totals, &switches, name, (double)group->calls);
        gp_give_figure(totals, &off_cpu_ns, name, (double)group->sums[GP_SUM_TIME].total);
    }
    gp_report_free(&report);
}

void gp_give_host_figures(struct gp_totals *totals, const struct gp_selection *selection) {
    if (gp_events_of(selection)) {
        give_events(totals, selection, gp_events_of(selection));
    }
    if (gp_trace_count(gp_selection_trace(selection), GP_SAMPLE)) {
        struct gp_report report = report_by(selection, "file");
        gp_give_figure(totals, &sampled_ns, NULL, (double)report.total_ns);
        gp_report_free(&report);
    }
    give_switches(totals, selection);
}
