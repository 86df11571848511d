// What `info` and the overview say of the time that was not recorded.
#ifndef GPUPERF_REPORT_SUMMARY_WINDOWS_H
#define GPUPERF_REPORT_SUMMARY_WINDOWS_H

#include "table/page.h"

// The part of the trace that --time leaves. Both ends are GP_NULL if the trace has no times.
struct gp_window gp_selected_span(const struct gp_selection *selection);
// The same without the unrecorded time at either end, unless that is all of it.
struct gp_window gp_recorded_span(const struct gp_selection *selection);
// How much of the selected span was recorded: a sentence, unless all was, or JSON's `recorded_ns`.
void gp_print_recorded_time(struct gp_page *page, const struct gp_selection *selection);
void gp_print_windows(struct gp_page *page, const struct gp_trace *trace);

#endif
