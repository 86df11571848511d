// Trace files in memory, for the tests of the format. Each function fails the test if it cannot do
// its job.
#ifndef GPUPERF_TESTS_TRACE_FILES_H
#define GPUPERF_TESTS_TRACE_FILES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gpuperf/memory.h"
#include "gpuperf/trace.h"
#include "gpuperf/writer.h"

// The next number of the sequence that `state` seeds.
uint64_t next_random_bits(uint64_t *state);

int memory_file_of(const void *bytes, size_t size);
struct gp_writer *writer_on_file(int fd, int64_t size_limit);
// Finishes a writer that is expected not to be full, and frees it.
void finish_and_free_writer(struct gp_writer *writer);

// The trace closes the files.
struct gp_trace *trace_of_files(const int *fds, size_t count);
// NULL if the bytes are refused.
struct gp_trace *trace_of_bytes(const void *bytes, size_t size, struct gp_error *error);

// The row structs of every chunk of that kind that loads, in the chunks' order.
struct gp_buffer rows_of_kind(const struct gp_trace *trace, enum gp_kind kind);
// Whether the file is closed, and no damage has been found in it.
bool file_is_sound(const struct gp_trace *trace, size_t file);

#endif
