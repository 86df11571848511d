// Opens whatever a user names as input, as one trace.
#ifndef GPUPERF_INPUT_H
#define GPUPERF_INPUT_H

#include "gpuperf/trace.h"

// A path is a file, a pipe, "-" for standard input, or a folder, which stands for the traces
// directly in it and in its folders named rankN. No paths means gpuperf.data. Another tool's trace
// is imported to a temporary file that has no name. Whatever was left out is among the trace's
// notices.
struct gp_trace *gp_open_inputs(const char *const *paths, size_t count, struct gp_error *error);

// An empty file with no name in TMPDIR, or -1.
int gp_temporary_file(struct gp_error *error);

#endif
