// Keeps each figure's values from run to run.
#include <math.h>

#include "figures.h"
#include "gpuperf/health.h"
#include "host/facts.h"

struct gp_totals *gp_totals_create(void) {
    struct gp_totals *totals = gp_allocate(1, sizeof *totals);
    totals->is_complete = true;
    return totals;
}

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const struct gp_series *gp_find_series(const struct gp_totals *totals, const char *name,
                                       const char *subject) {
    for (size_t i = 0; i < totals->series.count; i++) {
        const struct gp_series *series = &totals->series.items[i];
        if (are_equal(series->figure->name, name) && are_equal(series->subject, subject)) {
            return series;
        }
    }
    return NULL;
}

static void fill_in_runs(struct gp_series *series, size_t runs) {
    while (series->values.count < runs) {
        GP_PUSH(series->values, series->figure->is_level ? NAN : 0);
    }
}

static char *copy_of(const char *text) {
    return text ? gp_format("%s", text) : NULL;
}

void gp_give_figure(struct gp_totals *totals, const struct gp_figure *figure, const char *subject,
                    double value) {
    const struct gp_series *found = gp_find_series(totals, figure->name, subject);
    size_t position = found ? (size_t)(found - totals->series.items) : totals->series.count;
    if (!found) {
        GP_PUSH(totals->series, (struct gp_series){figure, .subject = copy_of(subject)});
    }
    struct gp_series *series = &totals->series.items[position];
    fill_in_runs(series, totals->runs);
    if (series->values.count == totals->runs) {
        GP_PUSH(series->values, 0);
    }
    series->values.items[totals->runs] += value;
}

void gp_note_figure(struct gp_totals *totals, const struct gp_figure *figure, const char *subject,
                    char *note) {
    struct gp_series *series =
        &totals->series.items[gp_find_series(totals, figure->name, subject) - totals->series.items];
    free(series->note);
    series->note = note;
}

static void describe_run(struct gp_totals *totals, const struct gp_trace *trace) {
    const struct gp_recording_row *recording =
        GP_GET(trace, recording, gp_trace_count(trace, GP_RECORDING) ? 0 : GP_NULL);
    struct gp_health health = gp_health_of(trace);
    free(totals->command);
    free(totals->heading);
    free(totals->ending);
    totals->command = copy_of(gp_trace_text(trace, recording->command));
    totals->heading = gp_describe_target(trace);
    totals->ending = copy_of(gp_trace_text(trace, recording->ending));
    totals->exit_code = recording->exit_code;
    totals->signal = recording->signal;
    totals->is_complete &= health.is_complete;
    gp_health_free(&health);
}

void gp_totals_add(struct gp_totals *totals, const struct gp_run *run) {
    gp_measure_run(totals, run);
    describe_run(totals, gp_selection_trace(run->selection));
    totals->runs++;
    for (size_t i = 0; i < totals->series.count; i++) {
        fill_in_runs(&totals->series.items[i], totals->runs);
    }
}

void gp_totals_free(struct gp_totals *totals) {
    for (size_t i = 0; i < totals->series.count; i++) {
        free(totals->series.items[i].subject);
        free(totals->series.items[i].note);
        free(totals->series.items[i].values.items);
    }
    free(totals->series.items);
    free(totals->command);
    free(totals->heading);
    free(totals->ending);
    free(totals);
}
