// A thread that empties the rings at once, however busy the recording loop is, and reads from the
// target what will not keep. The loop takes the records from it in order of time.
#ifndef GPUPERF_RECORD_PERF_FEED_H
#define GPUPERF_RECORD_PERF_FEED_H

#include "python.h"
#include "taps.h"

struct gp_feed;

struct gp_fed {
    struct gp_perf_record *record;
    struct gp_python_stack *python; // Or NULL.
    int64_t complete_ns;            // When the last of that was read. Records come in this order.
    uint64_t number;
};

// `pythons` may be NULL. Returns NULL if no thread can be started.
struct gp_feed *gp_feed_start(struct gp_taps *taps, struct gp_pythons *pythons, bool sees_waits);
// Adds a record that the kernel did not write.
void gp_feed_inject(struct gp_feed *feed, const struct gp_perf_record *record);
// Waits a few milliseconds, until the next delivery will hold everything up to now.
void gp_feed_catch_up(struct gp_feed *feed);
// Reads the rings one last time. The next delivery then leaves nothing.
void gp_feed_stop(struct gp_feed *feed);
void gp_feed_free(struct gp_feed *feed);

// Delivers the records that no earlier one can still follow.
void gp_feed_deliver(struct gp_feed *feed, void (*deliver)(void *context, const struct gp_fed *fed),
                     void *context);

#endif
