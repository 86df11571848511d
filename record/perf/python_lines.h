// Finds an instruction's line in the table that a CPython code object carries.
#ifndef GPUPERF_RECORD_PERF_PYTHON_LINES_H
#define GPUPERF_RECORD_PERF_PYTHON_LINES_H

#include "gpuperf/memory.h"

// For Python 3.`minor`. `offset` is in bytes of bytecode. Returns 0 if it has no line.
int gp_python_line(int minor, const struct gp_buffer *table, int first_line, int offset);

#endif
