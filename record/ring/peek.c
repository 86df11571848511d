// Both ends of a peek. It is a dump into memory, whose bytes are the answer.
#include "peek.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "gpuperf/control.h"
#include "gpuperf/ring.h"

#define LONGEST_SPAN_NS (600 * GP_SECOND)
#define TIMEOUT_NS (20 * GP_SECOND)

static int create_memory_file(struct gp_error *error) {
    int fd = memfd_create("gpuperf-peek", MFD_CLOEXEC);
    if (fd < 0) {
        gp_fail(error, "cannot make a file in memory: %s", strerror(errno));
    }
    return fd;
}

static struct gp_dump peek_since(int64_t start_ns, int fd) {
    return (struct gp_dump){.part = {GP_NULL, start_ns, gp_now_ns(), "peek", NULL, GP_NULL},
                            .fd = fd};
}

void gp_peeks_free(struct gp_peeks *peeks) {
    gp_peeks_poll(peeks, -1);
    if (peeks->started) {
        close(peeks->fd);
    }
}

static bool start_peek(struct gp_peeks *peeks, struct gp_request *request) {
    int64_t span_ns = strtoll(request->argument, NULL, 10);
    span_ns = GP_MIN(GP_MAX(span_ns, 0), LONGEST_SPAN_NS);
    peeks->longest_span_ns = GP_MAX(peeks->longest_span_ns, span_ns);
    int fd = create_memory_file(&request->error);
    if (fd < 0) {
        return false;
    }
    gp_peeks_free(peeks);
    peeks->fd = fd;
    request->ticket = ++peeks->started;
    struct gp_dump dump = peek_since(gp_now_ns() - span_ns, fd);
    return gp_dumper_start(&peeks->dumper, peeks->history, &dump, &request->error);
}

void gp_peeks_poll(struct gp_peeks *peeks, int timeout_ms) {
    gp_dumper_finish(&peeks->dumper, timeout_ms, &peeks->result);
}

// One whose peek was replaced by another client's, before it could be sent, starts again.
bool gp_peeks_would_start(const struct gp_peeks *peeks, const struct gp_request *request) {
    return !peeks->dumper.pid &&
           (request->is_new || request->ticket != peeks->started || !request->ticket);
}

enum gp_outcome gp_peeks_serve(struct gp_peeks *peeks, struct gp_request *request) {
    if (gp_peeks_would_start(peeks, request) && !start_peek(peeks, request)) {
        return GP_OUTCOME_FAILED;
    }
    if (peeks->dumper.pid) {
        return request->is_overdue ? gp_refuse(request, "the recorder did not answer in time")
                                   : GP_OUTCOME_PENDING;
    }
    if (!peeks->result.is_whole) {
        return gp_refuse(request, "cannot copy the recent past: %s", peeks->result.error.message);
    }
    size_t size = peeks->result.totals.bytes;
    if (pread(peeks->fd, gp_buffer_extend(&request->answer, size), size, 0) != (ssize_t)size) {
        return gp_refuse(request, "cannot copy the recent past: %s", strerror(errno));
    }
    return GP_OUTCOME_DONE;
}

int gp_peeks_last(struct gp_peeks *peeks) {
    int fd = create_memory_file(&(struct gp_error){0});
    struct gp_dump dump = peek_since(GP_NULL, fd);
    if (fd >= 0 && !gp_dump_here(peeks->history, &dump).is_whole) {
        close(fd);
        return -1;
    }
    return fd;
}

int gp_peek(pid_t recorder, int64_t span_ns, struct gp_error *error) {
    char span[24];
    snprintf(span, sizeof span, "%" PRId64, span_ns);
    struct gp_buffer answer;
    if (!gp_control_ask(recorder, &(struct gp_question){"peek", span, TIMEOUT_NS}, &answer,
                        error)) {
        return -1;
    }
    int fd = create_memory_file(error);
    if (fd >= 0 && pwrite(fd, answer.bytes, answer.size, 0) != (ssize_t)answer.size) {
        gp_fail(error, "cannot fill a file in memory: %s", strerror(errno));
        close(fd);
        fd = -1;
    }
    free(answer.bytes);
    return fd;
}
