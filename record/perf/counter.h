// One event, counted for a CPU, or for a thread and all that it starts, or for those on one CPU.
//
// In the last form each thread that inherits the event reports its own count as it ends. Those
// reports need a ring, which the kernel gives an inherited event only if it is bound to a CPU.
#ifndef GPUPERF_RECORD_PERF_COUNTER_H
#define GPUPERF_RECORD_PERF_COUNTER_H

#include "open.h"
#include "records.h"
#include "ring.h"

struct gp_reading {
    int64_t value;
    int64_t enabled_ns;
    int64_t running_ns;
};

struct gp_counter {
    size_t event; // For the caller.
    pid_t tid;    // Or -1.
    int fd;
    struct perf_event_attr attr;
    struct gp_perf_ring ring;    // If there are reports, and enough memory may be locked.
    struct gp_reading accounted; // What has been handed out.
    int64_t report_count;
};

// The event's attr says whether it starts disabled. False, with errno set, on failure.
bool gp_counter_open(struct gp_counter *counter, struct gp_perf_event *event, pid_t tid, int cpu,
                     int leader_fd);
void gp_counter_close(struct gp_counter *counter);

// Adds what the same threads counted on another CPU. Each CPU's event is enabled all along.
void gp_reading_add(struct gp_reading *sum, struct gp_reading part);

// Member by member, as for readings of different threads or times.
struct gp_reading gp_reading_plus(struct gp_reading a, struct gp_reading b);
struct gp_reading gp_reading_less(struct gp_reading a, struct gp_reading b);

struct gp_thread_report {
    size_t event;
    pid_t pid;
    pid_t tid;
    int64_t time_ns;
    struct gp_reading reading;
};

typedef GP_ARRAY(struct gp_thread_report) gp_thread_reports;

// Appends the counts of the threads that have ended.
void gp_counter_take_reports(struct gp_counter *counter, gp_thread_reports *reports);
// What has been counted and not yet handed out. It appends reports as above. False if the event
// cannot be read, as when a pinned one has lost its counter.
bool gp_counter_take_rest(struct gp_counter *counter, gp_thread_reports *reports,
                          struct gp_reading *rest);

#endif
