// The two halves of `gpuperf import`: many files as one open trace, and that trace as one file.
#ifndef GPUPERF_IMPORT_MERGE_H
#define GPUPERF_IMPORT_MERGE_H

#include <sys/stat.h>

#include "gpuperf/trace.h"

// As gp_open_inputs, but fails if `output`, which may be NULL, is among the inputs. If the trace is
// a single file, `*only_fd` is its descriptor, which the trace still owns; else it is -1.
struct gp_trace *gp_open_inputs_except(const char *const *paths, size_t count,
                                       const struct stat *output, int *only_fd,
                                       struct gp_error *error);

// Writes the whole trace to an empty file. The error is only the cause.
bool gp_merge_into(const struct gp_trace *trace, int fd, struct gp_error *error);

#endif
