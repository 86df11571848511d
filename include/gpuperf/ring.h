// What an endless recording keeps: the newest data in memory, or the newest files on disk.
#ifndef GPUPERF_RING_H
#define GPUPERF_RING_H

#include <sys/types.h>

#include "gpuperf/clock.h"
#include "gpuperf/error.h"
#include "gpuperf/memory.h"

// A time, a size, or whichever is reached first. Each is 0 if it was not given.
struct gp_extent {
    int64_t ns;
    int64_t bytes;
};

struct gp_ring_options {
    struct gp_extent ring;
    struct gp_extent rotate;
    GP_ARRAY(const char *) triggers;
    int64_t after_ns;    // How long a dump goes on past its trigger.
    int64_t interval_ns; // The least time between two dumps for one kind of cause.
    int64_t keep;        // How many dumps or rotated files.
    void (*announce)(const char *message); // Told of each dump as it is made. Or NULL.
};

#define GP_RING_DEFAULTS \
    { .after_ns = 2 * GP_SECOND, .interval_ns = 30 * GP_SECOND, .keep = 10 }

static inline bool gp_is_given(struct gp_extent extent) {
    return extent.ns || extent.bytes;
}

// Fails with a usage error if the text is no trigger.
bool gp_check_trigger(const char *text, struct gp_error *error);

// A closed trace of what ended in a running recording's last `span_ns`, and of what is still open,
// in a file with no name. Its `part` row gives the span that it really holds. -1 on failure.
int gp_peek(pid_t recorder, int64_t span_ns, struct gp_error *error);

#endif
