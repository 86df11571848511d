// Writes events one a line, in time order, as a table, CSV or JSON.
#ifndef GPUPERF_EVENTS_SCRIPT_H
#define GPUPERF_EVENTS_SCRIPT_H

#include "events/merge.h"
#include "gpuperf/listing.h"
#include "output/output.h"

// `limit` is 0 for none. Returns how many events it wrote.
int64_t gp_write_events(struct gp_output *output, struct gp_merge_options events,
                        enum gp_format format, int64_t limit);

#endif
