// A partial: the groups of one report on some of a job's traces, in a small trace of their own.
// Partials merge in any order, and give what the report on all their traces would.
#ifndef GPUPERF_PARTIAL_H
#define GPUPERF_PARTIAL_H

#include "gpuperf/report.h"

// Replaces nothing but an earlier partial, and appears whole or not at all.
bool gp_write_partial(const struct gp_selection *selection, const struct gp_report_request *request,
                      const char *path, struct gp_error *error);

// The --sort of the partials among the trace's files, or NULL if there are none.
const char *gp_partial_keys(const struct gp_trace *trace);
// Fails unless all the files are whole partials of one report, and of different processes.
bool gp_check_partials(const struct gp_trace *trace, struct gp_error *error);

#endif
