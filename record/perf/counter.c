// Opens a counting event, and keeps the account of what it has handed out.
#include "counter.h"

#include <unistd.h>

#define RING_BYTES (16 << 10)

bool gp_counter_open(struct gp_counter *counter, struct gp_perf_event *event, pid_t tid, int cpu,
                     int leader_fd) {
    struct perf_event_attr *attr = &event->attr;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr->sample_period = attr->precise_ip = 0;
    bool has_reports = tid > 0 && cpu >= 0;
    attr->inherit = tid > 0;
    attr->inherit_stat = attr->sample_id_all = attr->use_clockid = has_reports;
    attr->sample_type = has_reports ? PERF_SAMPLE_TIME : 0;
    attr->clockid = has_reports ? CLOCK_MONOTONIC : 0;
    *counter = (struct gp_counter){.tid = tid};
    counter->fd = gp_perf_open(event, tid, cpu, leader_fd);
    counter->attr = *attr;
    if (counter->fd >= 0 && has_reports &&
        !gp_perf_ring_map(&counter->ring, counter->fd, RING_BYTES)) {
        gp_perf_ring_map(&counter->ring, counter->fd, 0);
    }
    return counter->fd >= 0;
}

void gp_counter_close(struct gp_counter *counter) {
    gp_perf_ring_unmap(&counter->ring);
    close(counter->fd);
}

void gp_reading_add(struct gp_reading *sum, struct gp_reading part) {
    sum->value += part.value;
    sum->running_ns += part.running_ns;
    // The times enabled that threads report can add up to more than their ancestor's event has.
    sum->enabled_ns = GP_MAX(GP_MAX(sum->enabled_ns, part.enabled_ns), sum->running_ns);
}

struct gp_reading gp_reading_plus(struct gp_reading a, struct gp_reading b) {
    return (struct gp_reading){a.value + b.value, a.enabled_ns + b.enabled_ns,
                               a.running_ns + b.running_ns};
}

struct gp_reading gp_reading_less(struct gp_reading a, struct gp_reading b) {
    return (struct gp_reading){a.value - b.value, a.enabled_ns - b.enabled_ns,
                               a.running_ns - b.running_ns};
}

struct taking {
    struct gp_counter *counter;
    gp_thread_reports *reports;
};

static void take_report(void *context, const struct perf_event_header *bytes) {
    struct taking *taking = context;
    struct gp_counter *counter = taking->counter;
    struct gp_perf_record record;
    if (bytes->type == PERF_RECORD_READ && gp_perf_decode(&counter->attr, bytes, &record)) {
        struct gp_reading reading = {(int64_t)record.count, (int64_t)record.enabled_ns,
                                     (int64_t)record.running_ns};
        GP_PUSH(*taking->reports, (struct gp_thread_report){counter->event, record.pid, record.tid,
                                                            record.time_ns, reading});
        counter->accounted = gp_reading_plus(counter->accounted, reading);
        counter->report_count++;
    }
}

void gp_counter_take_reports(struct gp_counter *counter, gp_thread_reports *reports) {
    if (counter->ring.control) {
        gp_perf_ring_read(&counter->ring, take_report, &(struct taking){counter, reports});
    }
}

bool gp_counter_take_rest(struct gp_counter *counter, gp_thread_reports *reports,
                          struct gp_reading *rest) {
    gp_counter_take_reports(counter, reports);
    struct gp_reading total;
    if (read(counter->fd, &total, sizeof total) != sizeof total) {
        return false;
    }
    *rest = gp_reading_less(total, counter->accounted);
    counter->accounted = total;
    return true;
}
