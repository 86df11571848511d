// One --trigger, as the user wrote it: WHAT[:NAME][>TIME].
#ifndef GPUPERF_RECORD_RING_TRIGGER_H
#define GPUPERF_RECORD_RING_TRIGGER_H

#include "gpuperf/error.h"
#include "gpuperf/schema.h"

enum gp_trigger_test {
    GP_TEST_LASTS,  // A row lasts longer than the limit.
    GP_TEST_OCCURS, // A row is there at all.
    GP_TEST_GAP,    // A GPU idles for longer than the limit, between two pieces of work.
    GP_TEST_STALL,  // No GPU work, or no range of the name, ends for that long.
};

struct gp_trigger {
    const char *word;
    enum gp_trigger_test test;
    enum gp_kind kind; // Of the rows that have the name.
    char *glob;        // Or NULL. The caller frees it.
    int64_t limit_ns;
};

bool gp_parse_trigger(const char *text, struct gp_trigger *trigger, struct gp_error *error);

#endif
