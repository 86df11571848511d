// Which parts of a trace's time were not recorded. What happened in such a gap is unknown, so it is
// neither idle time nor a loss.
//
// A window holds the calls made in it and all the work that they launched. So work may run on into
// a gap, and work from before a window may be running, unseen, as it opens.
#ifndef GPUPERF_REPORT_COVERAGE_H
#define GPUPERF_REPORT_COVERAGE_H

#include "gpuperf/memory.h"
#include "gpuperf/selection.h"

// In order, none empty, and apart from each other.
typedef GP_ARRAY(struct gp_window) gp_spans;

struct gp_coverage {
    gp_spans *of_process;    // Each one's gaps.
    gp_spans *of_device;     // The trace's gaps and its users'. A last is for an unknown device.
    gp_spans of_trace;       // When no process at all was recorded.
    struct gp_window *lives; // Each process's, from when it met CUDA or NVTX, if it has windows.
    bool is_sampled;
};

// Owned by the selection, and the same whatever that selects. Any thread may ask.
const struct gp_coverage *gp_selection_coverage(const struct gp_selection *selection);

// When the first gap from `ns` on begins: `ns` itself in a gap, and INT64_MAX if there is none.
// A GPU whose work pauses at `ns` is known to be idle until then at the latest.
int64_t gp_recorded_until(const gp_spans *gaps, int64_t ns);
// How much of `span` lies in no gap.
int64_t gp_recorded_ns(const gp_spans *gaps, struct gp_window span);
// How many of the spans have ended by `ns`. For gaps, that numbers the recorded stretches.
size_t gp_spans_ended_by(const gp_spans *spans, int64_t ns);
// How much of `span` lies in the spans.
int64_t gp_spans_overlap_ns(const gp_spans *spans, struct gp_window span);
// Makes spans that were pushed in any order fit the rule above.
void gp_spans_unite(gp_spans *spans);

// One that was never closed lasts as long as its process or recording.
struct gp_window gp_span_of_window(const struct gp_trace *trace,
                                   const struct gp_window_row *window);

#endif
