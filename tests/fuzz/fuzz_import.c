// Any bytes either import, to a trace that is whole and undamaged, or are refused with a message.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpuperf/trace.h"
#include "import/importers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static void check_trace(int fd) {
    struct gp_error error;
    struct gp_trace *trace = gp_trace_open(&(struct gp_trace_source){"imported", fd}, 1, &error);
    require(trace);
    struct gp_batch *batch = gp_batch_create(trace);
    struct gp_chunks chunks = gp_trace_all_chunks(trace);
    for (size_t i = 0; i < chunks.count; i++) {
        require(gp_batch_load(batch, &chunks.items[i]));
    }
    struct gp_file_health health = gp_trace_file_health(trace, 0);
    require(health.is_closed && !health.damaged_chunks && !health.skipped_bytes);
    gp_batch_free(batch);
    gp_trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct gp_source source = {.name = "input", .fd = memfd_create("input", 0)};
    require(pwrite(source.fd, data, size, 0) == (ssize_t)size);
    struct gp_error error = {0};
    int fd = gp_source_as_trace(&source, &error);
    require(fd >= 0 || error.message[0]);
    // A native trace passes through as it is, damage and all, and has a fuzzer of its own.
    if (fd >= 0 && source.is_converted) {
        check_trace(fd);
    } else if (fd >= 0) {
        close(fd);
    }
    close(source.fd);
    return 0;
}
