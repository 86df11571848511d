// The output file. It takes its name, and an older one becomes NAME.old, only once the command has
// started: a mistyped command must not cost the user a trace.
#ifndef GPUPERF_RECORD_TRACE_FILE_H
#define GPUPERF_RECORD_TRACE_FILE_H

#include "gpuperf/error.h"

struct gp_trace_file {
    int fd;
    const char *path;
    char *temporary_path; // NULL once it is named, and for a pipe or a device.
};

bool gp_trace_file_create(struct gp_trace_file *file, const char *path, struct gp_error *error);
// On failure the trace keeps its temporary name, which the error gives.
bool gp_trace_file_name(struct gp_trace_file *file, struct gp_error *error);
// Removes the file if it was never named. Returns 0, or the errno of a write that failed late.
int gp_trace_file_close(struct gp_trace_file *file);

#endif
