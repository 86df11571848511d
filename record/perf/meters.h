// Counts of threads that still run.
//
// An inherited event gives a thread's own count only as it ends. So each thread that lives long
// enough gets a second set of events, its meter, which can be read at any time. What a meter has
// handed out is then taken off the inherited event's count, so that nothing is counted twice.
#ifndef GPUPERF_RECORD_PERF_METERS_H
#define GPUPERF_RECORD_PERF_METERS_H

#include "counter.h"
#include "lineage.h"

struct gp_meter;

// Set the first two, and leave the rest zero.
struct gp_meters {
    const gp_perf_events *events;
    const bool *is_metered; // For each of those.
    GP_ARRAY(struct gp_meter) open;
    struct gp_map positions; // By tid.
};

// `part` is what the thread has counted since `since_ns`. `root` is its ancestor's position.
typedef void gp_meter_reader(void *context, const struct gp_thread_report *part, size_t root,
                             int64_t since_ns);

// Gives a meter to each living thread that lacks one, and drops those of threads long gone.
void gp_meters_follow(struct gp_meters *meters, const struct gp_lineage *lineage, int64_t now_ns);
void gp_meters_read(struct gp_meters *meters, gp_meter_reader *take, void *context);
void gp_meters_enable(struct gp_meters *meters, bool is_enabled);
// For a thread that has ended: all that was handed out of an event, after which no more is.
struct gp_reading gp_meters_settle(struct gp_meters *meters, pid_t tid, size_t event);
void gp_meters_close(struct gp_meters *meters);

#endif
