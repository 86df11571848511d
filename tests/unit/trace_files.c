// Trace files in memory, for the tests of the format.
#include "trace_files.h"

#include <sys/mman.h>
#include <unistd.h>

uint64_t next_random_bits(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ (*state >> 32);
}

int memory_file_of(const void *bytes, size_t size) {
    int fd = memfd_create("trace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    assert_true(fd >= 0);
    assert_int_equal(write(fd, bytes, size), size);
    return fd;
}

struct gp_writer *writer_on_file(int fd, int64_t size_limit) {
    struct gp_error error;
    struct gp_writer *writer = gp_writer_create(fd, size_limit, &error);
    assert_non_null(writer);
    return writer;
}

void finish_and_free_writer(struct gp_writer *writer) {
    struct gp_error error;
    assert_true(gp_writer_finish(writer, &error));
    gp_writer_free(writer);
}

struct gp_trace *trace_of_files(const int *fds, size_t count) {
    struct gp_trace_source *sources = gp_allocate(count, sizeof *sources);
    for (size_t i = 0; i < count; i++) {
        sources[i] = (struct gp_trace_source){"test.gpuperf", fds[i]};
    }
    struct gp_error error;
    struct gp_trace *trace = gp_trace_open(sources, count, &error);
    free(sources);
    assert_non_null(trace);
    return trace;
}

struct gp_trace *trace_of_bytes(const void *bytes, size_t size, struct gp_error *error) {
    struct gp_trace_source source = {"test.gpuperf", memory_file_of(bytes, size)};
    return gp_trace_open(&source, 1, error);
}

struct gp_buffer rows_of_kind(const struct gp_trace *trace, enum gp_kind kind) {
    struct gp_buffer rows = {0};
    struct gp_chunks chunks = gp_trace_chunks(trace, kind);
    struct gp_batch *batch = gp_batch_create(trace);
    size_t row_size = gp_kinds[kind].field_count * sizeof(int64_t);
    gp_buffer_extend(&rows, 0);
    for (size_t i = 0; i < chunks.count; i++) {
        size_t count = gp_batch_load(batch, &chunks.items[i]) ? chunks.items[i].rows : 0;
        for (size_t row = 0; row < count; row++) {
            gp_batch_row(batch, row, gp_buffer_extend(&rows, row_size));
        }
    }
    gp_batch_free(batch);
    return rows;
}

bool file_is_sound(const struct gp_trace *trace, size_t file) {
    struct gp_file_health health = gp_trace_file_health(trace, file);
    return health.is_closed && !health.skipped_bytes && !health.damaged_chunks;
}
