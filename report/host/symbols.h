// The keys and figures of CPU samples and switches.
#ifndef GPUPERF_REPORT_HOST_SYMBOLS_H
#define GPUPERF_REPORT_HOST_SYMBOLS_H

#include "group/measures.h"
#include "scan/labels.h"

#define GP_HOST_KINDS (GP_KIND_BIT(GP_SAMPLE) | GP_KIND_BIT(GP_SWITCH))

// Whose time a report, tree or flame graph shows: samples, switches or the GPU's work. Unless the
// selection says, it is the GPU's, or samples in a trace with no GPU work.
gp_kind_set gp_subject_kinds(const struct gp_selection *selection);
// "CPU sample", or the like.
const char *gp_subject_noun(gp_kind_set kinds, bool is_plural);

// Each row's own stack.
const int64_t *gp_view_own_stacks(struct gp_view *view);

typedef const int64_t *gp_key_values(const struct gp_key *key, struct gp_view *view,
                                     int64_t *scratch);

// Of the innermost frame.
gp_key_values gp_symbol_values;
gp_key_values gp_file_values;
gp_key_values gp_system_call_values;
gp_labeller gp_label_file;
// Threads whose names differ only by a number at the end.
gp_key_values gp_pool_values;
gp_labeller gp_label_pool;

// Whether the keys are `symbol`, `file` or both, and so can have an inclusive time.
bool gp_is_by_frame(const struct gp_plan *plan);
// Adds each row's time to every group that its stack passes through. May add groups.
void gp_tally_callers(const struct gp_tally *tally);

#endif
