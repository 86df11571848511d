// Reads each fact from both traces, as the sorted list of its distinct values.
#include "setup.h"

#include "gpuperf/text.h"
#include "scan/coverage.h"
#include "summary/windows.h"

#define MOST_PROPERTY_NAMES 2

struct fact {
    const char *name;
    enum gp_kind kind;
    int field;
    const char *properties[MOST_PROPERTY_NAMES]; // As gpuperf and as torch.profiler call it.
};

#define PROPERTY(...)                         \
    GP_PROPERTY, GP_FIELD(property, value), { \
        __VA_ARGS__                           \
    }

static const struct fact facts[] = {
    {"gpu", GP_DEVICE, GP_FIELD(device, name), {0}},
    {"driver", PROPERTY("cuda_driver", "cuda_driver_version")},
    {"cupti", PROPERTY("cupti_version")},
    {"command", GP_RECORDING, GP_FIELD(recording, command), {0}},
    {"host", GP_RECORDING, GP_FIELD(recording, host), {0}},
    {"tool", GP_RECORDING, GP_FIELD(recording, tool), {0}},
    {"record --api", PROPERTY("api")},
    {"record --graphs", PROPERTY("graphs")},
};

static bool states_fact(const struct gp_trace *trace, const struct fact *fact, int64_t row) {
    bool is_stated = fact->kind != GP_PROPERTY;
    for (size_t i = 0; !is_stated && i < MOST_PROPERTY_NAMES && fact->properties[i]; i++) {
        is_stated =
            GP_GET(trace, property, row)->name == gp_trace_find_text(trace, fact->properties[i]);
    }
    return is_stated;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// NULL if the trace does not say.
static char *read_fact(const struct gp_trace *trace, const struct fact *fact) {
    GP_ARRAY(const char *) values = {0};
    for (int64_t row = 0; row < (int64_t)gp_trace_count(trace, fact->kind); row++) {
        const int64_t *fields = gp_trace_row(trace, fact->kind, row);
        if (fields[fact->field] != GP_NULL && states_fact(trace, fact, row)) {
            GP_PUSH(values, gp_trace_text(trace, fields[fact->field]));
        }
    }
    gp_sort(values.items, values.count, sizeof *values.items, compare_texts);
    struct gp_output joined = {0};
    for (size_t i = 0, end = 0; i < values.count; i = end) {
        while (end < values.count && values.items[end] == values.items[i]) {
            end++;
        }
        gp_put_format(&joined, "%s%s", i ? ", " : "", values.items[i]);
        if (fact->kind == GP_DEVICE && end - i > 1) {
            gp_put_format(&joined, " x %zu", end - i);
        }
    }
    if (values.count) {
        gp_put_char(&joined, '\0');
    }
    free(values.items);
    return joined.start;
}

static const char *stacks_of(const struct gp_trace *trace) {
    return gp_trace_count(trace, GP_STACK) ? "recorded" : "not recorded";
}

static struct gp_shown recorded_part(const struct gp_selection *selection) {
    const struct gp_coverage *coverage = gp_selection_coverage(selection);
    struct gp_window span = gp_selected_span(selection);
    if (!gp_spans_overlap_ns(&coverage->of_trace, span)) {
        return (struct gp_shown){"throughout"};
    }
    return gp_show_duration(gp_recorded_ns(&coverage->of_trace, span));
}

// A window that the program's code opens and closes holds the same work however long it takes.
static bool is_cut_by_time(const struct gp_selection *selection) {
    const struct gp_trace *trace = gp_selection_trace(selection);
    for (size_t i = 0; i < gp_trace_count(trace, GP_WINDOW); i++) {
        if (GP_GET(trace, window, i)->first_step != GP_NULL && !gp_trace_count(trace, GP_PART)) {
            return false;
        }
    }
    return gp_spans_overlap_ns(&gp_selection_coverage(selection)->of_trace,
                               gp_selected_span(selection));
}

void gp_print_caution_on_cuts(struct gp_page *page, const struct gp_selection *a,
                              const struct gp_selection *b) {
    bool is_a_cut = is_cut_by_time(a);
    bool is_b_cut = is_cut_by_time(b);
    if (is_a_cut || is_b_cut) {
        gp_page_gap(page);
        gp_page_paragraph(page, GP_PLAIN,
                          "%s recorded for only some of the time, so a sum over the whole run "
                          "depends on how much that was. Figures per step (--step) do not.",
                          !is_b_cut   ? "A was"
                          : !is_a_cut ? "B was"
                                      : "A and B were");
    }
}

static void put_if_different(struct gp_table *table, const char *name, const char *a,
                             const char *b) {
    if (a && b ? strcmp(a, b) != 0 : a != b) {
        gp_cell_text(table, name);
        gp_cell_text(table, a);
        gp_cell_text(table, b);
    }
}

void gp_print_setup_differences(struct gp_page *page, const struct gp_selection *left,
                                const struct gp_selection *right) {
    const struct gp_trace *a = gp_selection_trace(left);
    const struct gp_trace *b = gp_selection_trace(right);
    static const struct gp_table_column columns[] = {
        {"what", "differs", GP_CELL_TEXT, 0, NULL},
        {"a", "A", GP_CELL_TEXT, 0, NULL},
        {"b", "B", GP_CELL_TEXT, 0, NULL},
    };
    struct gp_table table =
        gp_table_begin(page, "differences", NULL, columns, GP_COUNT_OF(columns), GP_ROWS);
    for (size_t i = 0; i < GP_COUNT_OF(facts); i++) {
        char *values[] = {read_fact(a, &facts[i]), read_fact(b, &facts[i])};
        put_if_different(&table, facts[i].name, values[0], values[1]);
        free(values[0]);
        free(values[1]);
    }
    put_if_different(&table, "stacks", stacks_of(a), stacks_of(b));
    put_if_different(&table, "recorded", recorded_part(left).text, recorded_part(right).text);
    gp_table_end(&table);
}
