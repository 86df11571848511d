// Puts the header together, and writes its first line and its warnings.
#include "header.h"

#include "gpuperf/clock.h"
#include "gpuperf/health.h"
#include "gpuperf/text.h"
#include "host/facts.h"
#include "scan/coverage.h"
#include "table/shorten.h"

#define WORTH_A_NOTE_NS (500 * GP_MILLISECOND)

static char *describe_time(const struct gp_moment *moment) {
    struct gp_window window = moment->window;
    struct gp_shown length = gp_show_duration(window.to_ns - window.from_ns);
    int64_t origin_ns = gp_trace_start_ns(moment->trace);
    if (moment->is_live) {
        int seconds = (int)((window.to_ns - origin_ns) / GP_SECOND);
        return gp_format("the %s up to %d:%02d:%02d", length.text, seconds / 3600,
                         seconds / 60 % 60, seconds % 60);
    }
    return origin_ns != GP_NULL && window.from_ns > origin_ns
               ? gp_format("%s from %s", length.text,
                           gp_show_duration(window.from_ns - origin_ns).text)
               : gp_format("%s", length.text);
}

static void print_headline(struct gp_page *page, const struct gp_moment *moment,
                           const char *state) {
    const struct gp_trace *trace = moment->trace;
    char *target = gp_describe_target(trace);
    char *time = describe_time(moment);
    int room = page->listing.width - gp_text_width(time) - (state ? gp_text_width(state) + 2 : 0);
    char *name =
        gp_fitted_name(target ? target : gp_trace_file_health(trace, 0).name, room - 2, false);
    free(target);
    gp_page_span(page, GP_BOLD, name);
    gp_put_format(&page->output, "%*s", GP_MAX(room - gp_text_width(name), 2), "");
    if (state) {
        gp_page_span(page, GP_ALARM, state);
        gp_page_span(page, GP_PLAIN, "  ");
    }
    gp_page_span(page, GP_PLAIN, time);
    gp_page_span(page, GP_PLAIN, "\n");
    free(name);
    free(time);
}

static void print_unfinished(struct gp_page *page, const struct gp_moment *moment) {
    const struct gp_unfinished_work *oldest = NULL;
    for (size_t i = 0; i < moment->unfinished.count; i++) {
        const struct gp_unfinished_work *work = &moment->unfinished.items[i];
        if (work->span.to_ns > moment->window.from_ns &&
            work->span.from_ns < moment->window.to_ns &&
            (!oldest || work->span.from_ns < oldest->span.from_ns)) {
            oldest = work;
        }
    }
    if (!oldest || oldest->span.to_ns - oldest->span.from_ns < WORTH_A_NOTE_NS) {
        return;
    }
    const char *text = gp_trace_text(moment->trace, oldest->name);
    char *name = gp_fitted_name(text ? text : "work", page->listing.width / 3, true);
    char *gpu = gp_name_gpu(moment->trace, oldest->device);
    gp_page_paragraph(page, GP_ALARM, "%s: %s is unfinished after %s, and not counted.", gpu, name,
                      gp_show_duration(oldest->span.to_ns - oldest->span.from_ns).text);
    free(gpu);
    free(name);
}

static void print_gaps(struct gp_page *page, const struct gp_moment *moment) {
    struct gp_window window = moment->window;
    int64_t recorded_ns =
        gp_recorded_ns(&gp_selection_coverage(moment->selection)->of_trace, window);
    if (recorded_ns == window.to_ns - window.from_ns) {
        return;
    }
    if (recorded_ns) {
        gp_page_paragraph(page, GP_PLAIN, "Only %s of this time was recorded.",
                          gp_show_duration(recorded_ns).text);
    } else {
        bool can_start = moment->is_live && gp_trace_find_text(moment->trace, "max-size") < 0;
        gp_page_paragraph(page, GP_PLAIN, "None of this time was recorded%s.",
                          can_start ? "; 'gpuperf ctl start' opens a window" : "");
    }
}

static void print_warning(struct gp_page *page, const struct gp_moment *moment) {
    struct gp_health health = gp_health_of(moment->trace);
    if (!health.is_complete && health.warnings.count) {
        char *more = health.warnings.count > 1
                         ? gp_format(" (and %zu more)", health.warnings.count - 1)
                         : gp_format("%s", "");
        gp_page_paragraph(page, GP_ALARM, "Warning: %s%s", health.warnings.items[0], more);
        free(more);
    }
    gp_health_free(&health);
}

void gp_add_header(gp_sheet *sheet, const struct gp_listing *model, const struct gp_moment *moment,
                   const struct gp_busy_history *history, const char *state, int graph_lines) {
    struct gp_draft draft;
    struct gp_page page;
    gp_draft_open(&draft, model);
    draft.listing.is_tight = true;
    gp_page_open(&page, &draft.listing, false);
    print_headline(&page, moment, state);
    gp_print_gpus(&page, moment, history);
    gp_print_graphs(&page, moment, history, graph_lines);
    print_unfinished(&page, moment);
    print_gaps(&page, moment);
    print_warning(&page, moment);
    gp_page_close(&page);
    gp_draft_close(&draft, sheet);
}
