// Prints each figure's mean and spread: for people with a remark beside it, as perf stat does.
#include <math.h>

#include "figures.h"
#include "gpuperf/clock.h"
#include "gpuperf/text.h"
#include "numa/tables.h"
#include "summary/sections.h"

// Over the runs in which the figure is known. Each is NAN if there are too few.
struct spread {
    int64_t runs;
    double mean;
    double deviation;
    double least;
    double most;
};

static struct spread spread_of(const struct gp_series *series) {
    struct spread spread = {0, 0, NAN, NAN, NAN};
    double squares = 0;
    for (size_t run = 0; series && run < series->values.count; run++) {
        double value = series->values.items[run];
        if (!isnan(value)) {
            double step = value - spread.mean;
            spread.mean += step / (double)++spread.runs;
            squares += step * (value - spread.mean);
            spread.least = fmin(spread.least, value);
            spread.most = fmax(spread.most, value);
        }
    }
    spread.mean = spread.runs ? spread.mean : NAN;
    spread.deviation = spread.runs > 1 ? sqrt(squares / (double)(spread.runs - 1)) : NAN;
    return spread;
}

static void add_shown(struct gp_table *table, enum gp_unit unit, double value) {
    struct gp_shown shown;
    if (isnan(value)) {
        gp_cell_text(table, NULL);
        return;
    }
    if (unit == GP_UNIT_NS) {
        shown = gp_show_duration(llround(value));
    } else if (unit == GP_UNIT_BYTES) {
        shown = gp_show_bytes(llround(value));
    } else if (unit == GP_UNIT_RATIO) {
        snprintf(shown.text, sizeof shown.text, "%.2f", value);
    } else if (unit != GP_UNIT_COUNT) {
        snprintf(shown.text, sizeof shown.text, "%.0f %s", value,
                 unit == GP_UNIT_MHZ ? "MHz" : "W");
    } else if (value < 100 && value != floor(value)) {
        snprintf(shown.text, sizeof shown.text, "%.1f", value);
    } else {
        shown = gp_show_count(llround(value));
    }
    gp_cell_text(table, shown.text);
}

// The caller frees it. NULL if there is none.
static char *remark_on(const struct gp_totals *totals, const struct gp_series *series) {
    const struct gp_figure *figure = series->figure;
    const struct gp_series *base = gp_find_series(totals, figure->per, series->subject);
    base = base ? base : gp_find_series(totals, figure->per, NULL);
    double ratio = spread_of(series).mean / spread_of(base).mean;
    if (!base || !isfinite(ratio) || ratio == 0) {
        return NULL;
    }
    if (base->figure->unit == GP_UNIT_COUNT) {
        return gp_format("%s each", gp_show_duration(llround(ratio)).text);
    }
    if (figure->unit == GP_UNIT_COUNT) {
        double rate = ratio * GP_SECOND;
        return rate < 10 ? gp_format("%.2g a second", rate)
                         : gp_format("%s a second", gp_show_count(llround(rate)).text);
    }
    return figure->unit == GP_UNIT_BYTES
               ? gp_format("%.1f GB/s", ratio)
               : gp_format("%.1f%% of the %s", 100 * ratio, base->figure->words);
}

static void add_text_row(struct gp_table *table, const struct gp_totals *totals,
                         const struct gp_series *series) {
    const struct gp_figure *figure = series->figure;
    struct spread spread = spread_of(series);
    double percent = 100 * spread.deviation / spread.mean;
    bool has_spread = spread.runs > 1;
    char *words = series->subject ? gp_format("%s%s%s", series->subject, *figure->words ? " " : "",
                                              figure->words)
                                  : gp_format("%s", figure->words);
    char *remark = series->note ? gp_format("%s", series->note) : remark_on(totals, series);
    add_shown(table, figure->unit, spread.mean);
    gp_cell_number(table, isfinite(percent) ? gp_from_real(percent) : GP_NULL);
    add_shown(table, figure->unit, has_spread ? spread.least : NAN);
    add_shown(table, figure->unit, has_spread ? spread.most : NAN);
    gp_cell_text(table, words);
    gp_cell_text(table, remark);
    free(remark);
    free(words);
}

static bool is_worth_a_line(const struct gp_series *series) {
    return !series->figure->is_hidden && (series->figure->is_vital || spread_of(series).most > 0);
}

static void print_text(struct gp_page *page, const struct gp_totals *totals) {
    const struct gp_table_column columns[] = {
        {"value", totals->runs > 1 ? "mean" : "total", .type = GP_CELL_NUMBER},
        {"deviation", "stddev", .type = GP_CELL_PERCENT},
        {"min", "min", .type = GP_CELL_NUMBER, .sacrifice = 2},
        {"max", "max", .type = GP_CELL_NUMBER, .sacrifice = 2},
        {"name", "what", .type = GP_CELL_TEXT},
        {"remark", "which is", .type = GP_CELL_TEXT, .sacrifice = 1, .absent = ""},
    };
    bool went_wrong = totals->exit_code != 0;
    gp_page_span(page, GP_PLAIN, "\n");
    gp_page_paragraph(page, GP_BOLD, "%s", totals->heading ? totals->heading : "Totals");
    const char *ending = totals->ending ? totals->ending : "ended";
    if (totals->runs > 1) {
        gp_page_paragraph(page, went_wrong ? GP_ALARM : GP_PLAIN,
                          "%zu runs; the last %s. Each stddev is a share of its mean.",
                          totals->runs, ending);
    } else {
        gp_page_paragraph(page, went_wrong ? GP_ALARM : GP_PLAIN, "1 run; %s.", ending);
    }
    struct gp_table table = GP_BEGIN_TABLE(page, "figures", NULL, columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < totals->series.count; i++) {
        if (is_worth_a_line(&totals->series.items[i])) {
            add_text_row(&table, totals, &totals->series.items[i]);
        }
    }
    gp_table_end(&table);
    if (!totals->is_complete) {
        gp_page_gap(page);
        gp_page_paragraph(page, GP_ALARM,
                          "Not all was recorded, so the true totals may be greater.");
    }
}

static void add_exact(struct gp_table *table, enum gp_unit unit, double value) {
    bool is_whole = unit == GP_UNIT_NS || unit == GP_UNIT_BYTES;
    double rounded = is_whole ? round(value) : round(value * 1e3) / 1e3;
    gp_cell_number(table, isnan(value) ? GP_NULL : gp_from_real(rounded));
}

static void print_data(struct gp_page *page, const struct gp_totals *totals) {
    static const struct gp_table_column columns[] = {
        {"name", .type = GP_CELL_TEXT},  {"of", .type = GP_CELL_TEXT},
        {"mean", .type = GP_CELL_RATE},  {"stddev", .type = GP_CELL_RATE},
        {"min", .type = GP_CELL_RATE},   {"max", .type = GP_CELL_RATE},
        {"runs", .type = GP_CELL_COUNT}, {"note", .type = GP_CELL_TEXT},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "figures", NULL, columns, GP_ROWS);
    for (size_t i = 0; i < totals->series.count; i++) {
        const struct gp_series *series = &totals->series.items[i];
        struct spread spread = spread_of(series);
        gp_cell_text(&table, series->figure->name);
        gp_cell_text(&table, series->subject);
        add_exact(&table, series->figure->unit, spread.mean);
        add_exact(&table, series->figure->unit, spread.deviation);
        add_exact(&table, series->figure->unit, spread.least);
        add_exact(&table, series->figure->unit, spread.most);
        gp_cell_number(&table, spread.runs);
        gp_cell_text(&table, series->note);
    }
    gp_table_end(&table);
}

void gp_print_totals(const struct gp_totals *totals, const struct gp_selection *latest,
                     const struct gp_listing *listing) {
    struct gp_page page;
    gp_page_open(&page, listing, false);
    if (listing->format == GP_FORMAT_JSON) {
        gp_json_text(&page.json, "command", totals->command);
        gp_json_integer(&page.json, "runs", (int64_t)totals->runs);
        gp_json_integer(&page.json, "exit_code", totals->exit_code);
        gp_json_integer(&page.json, "signal", totals->signal);
        gp_json_bool(&page.json, "complete", totals->is_complete);
    }
    (gp_page_is_text(&page) ? print_text : print_data)(&page, totals);
    gp_add_locality(&page, latest);
    gp_page_close(&page);
}
