// The header's graphs of the busy share over time: one for each GPU, or one for all if they are
// many. A running recording has a bucket in each column, the newest on the right.
#include <math.h>

#include "gpuperf/text.h"
#include "header.h"
#include "table/shorten.h"

#define TALLEST 4
#define MARGIN 7
#define ALL_GPUS SIZE_MAX

struct graph {
    struct gp_page *page;
    const struct gp_busy_history *history;
    int64_t first; // The buckets that it spans. Some may be from before the start.
    int64_t count;
    int columns;
    int height;
};

// NAN if it is not known.
static double share_at(const struct graph *graph, size_t gpu, int column) {
    int64_t first = graph->first + graph->count * column / graph->columns;
    int64_t end = GP_MAX(graph->first + graph->count * (column + 1) / graph->columns, first + 1);
    double busy_ns = 0;
    double known_ns = 0;
    for (size_t i = 0; i < graph->history->gpus.count; i++) {
        if (gpu == i || (gpu == ALL_GPUS && graph->history->gpus.items[i].is_used)) {
            struct gp_share share = gp_busy_history_sum(graph->history, i, first, end);
            busy_ns += (double)share.busy_ns;
            known_ns += (double)share.known_ns;
        }
    }
    return known_ns ? busy_ns / known_ns : NAN;
}

// Line 0 is the lowest. Any work at all shows, and idle looks unlike unknown.
static void print_cell(const struct graph *graph, double share, int line) {
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", ".", ".", ":", ":", "=", "=", "#", "#"};
    bool has_unicode = graph->page->listing.has_unicode;
    if (isnan(share) || share == 0) {
        const char *unknown = has_unicode ? "·" : "?";
        gp_page_span(graph->page, GP_FAINT, line ? " " : isnan(share) ? unknown : "_");
        return;
    }
    long eighths = GP_MAX(lround(share * 8 * graph->height), 1) - 8L * line;
    gp_page_span(graph->page, GP_GOOD,
                 (has_unicode ? blocks : letters)[GP_MIN(GP_MAX(eighths, 0), 8)]);
}

static void print_graph(const struct graph *graph, size_t gpu, const char *name) {
    struct gp_page *page = graph->page;
    for (int line = graph->height - 1; line >= 0; line--) {
        char margin[MARGIN + 1];
        snprintf(margin, sizeof margin, "%-*.*s", MARGIN, MARGIN - 1,
                 line == 0                   ? name
                 : line == graph->height - 1 ? " 100%"
                                             : "");
        gp_page_span(page, GP_FAINT, margin);
        for (int column = 0; column < graph->columns; column++) {
            if (graph->first + column < 0) {
                gp_page_span(page, GP_PLAIN, " ");
            } else {
                print_cell(graph, share_at(graph, gpu, column), line);
            }
        }
        gp_page_span(page, GP_PLAIN, "\n");
    }
}

static void print_axis(const struct graph *graph, const struct gp_moment *moment) {
    int64_t origin_ns = gp_trace_start_ns(moment->trace);
    char *left =
        moment->is_live
            ? gp_format("-%s", gp_show_duration(graph->count * graph->history->bucket_ns).text)
            : gp_format("%s", gp_show_duration(moment->window.from_ns - origin_ns).text);
    struct gp_shown right = moment->is_live ? (struct gp_shown){"now"}
                                            : gp_show_duration(moment->window.to_ns - origin_ns);
    char *axis = gp_format("%-*s%s%*s", MARGIN, "busy", left,
                           GP_MAX(graph->columns - gp_text_width(left), 0), right.text);
    gp_page_span(graph->page, GP_FAINT, axis);
    gp_page_span(graph->page, GP_PLAIN, "\n");
    free(axis);
    free(left);
}

void gp_print_graphs(struct gp_page *page, const struct gp_moment *moment,
                     const struct gp_busy_history *history, int most_lines) {
    size_t gpus = gp_trace_count(moment->trace, GP_DEVICE) + 1;
    int used = 0;
    for (size_t i = 0; i < gpus; i++) {
        used += history->gpus.items[i].is_used;
    }
    int lines = most_lines ? most_lines - 1 : used;
    if (!used || !history->end) {
        return;
    }
    struct graph graph = {page, history, .count = history->end,
                          .columns = GP_MIN(page->listing.width - MARGIN, GP_HISTORY_BUCKETS),
                          .height = GP_MIN(used > lines ? lines : lines / used, TALLEST)};
    if (moment->is_live) {
        graph.count = graph.columns;
        graph.first = history->end - graph.count;
    }
    if (used > lines) {
        print_graph(&graph, ALL_GPUS, "All");
    }
    for (size_t i = 0; used <= lines && i < gpus; i++) {
        if (history->gpus.items[i].is_used) {
            char *name = gp_name_gpu(moment->trace, gp_device_at(i));
            print_graph(&graph, i, name);
            free(name);
        }
    }
    print_axis(&graph, moment);
}
