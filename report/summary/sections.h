// The tables that `info` and the overview share. In text, each prints nothing if it has no rows.
#ifndef GPUPERF_REPORT_SECTIONS_H
#define GPUPERF_REPORT_SECTIONS_H

#include "gpuperf/health.h"
#include "survey.h"
#include "table/page.h"

#define GP_BEGIN_TABLE(page, member, title, columns, layout) \
    gp_table_begin(page, member, title, columns, GP_COUNT_OF(columns), layout)

// Whether the trace is complete, and the counts of its rows and of what is amiss with them.
void gp_print_counts(struct gp_page *page, const struct gp_survey *survey,
                     const struct gp_health *health);
void gp_print_recordings(struct gp_page *page, const struct gp_trace *trace);
void gp_print_processes(struct gp_page *page, const struct gp_trace *trace);
void gp_print_losses(struct gp_page *page, const struct gp_trace *trace,
                     const struct gp_health *health);
void gp_print_notices(struct gp_page *page, const struct gp_trace *trace);

// GPU faults, the work that was outstanding at the end, and the calls that never returned.
void gp_print_evidence(struct gp_page *page, const struct gp_survey *survey);

// How many of `count` rows --limit leaves.
static inline size_t gp_limited(const struct gp_page *page, size_t count) {
    return page->listing.limit ? GP_MIN(count, (size_t)page->listing.limit) : count;
}

#endif
