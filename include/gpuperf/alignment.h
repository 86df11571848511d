// Puts the ranks of a job on one clock, better than their wall clocks do.
#ifndef GPUPERF_ALIGNMENT_H
#define GPUPERF_ALIGNMENT_H

#include "gpuperf/trace.h"

// Takes the trace, and returns it or one in its place; NULL if its files can no longer be read.
struct gp_trace *gp_align_clocks(struct gp_trace *trace, bool with_drift, struct gp_error *error);

// A sentence on how well a job's clocks are aligned, which the caller frees; NULL if it has one.
char *gp_describe_alignment(const struct gp_trace *trace);

#endif
