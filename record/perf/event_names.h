// The names that perf gives to the kernel's generic events.
#ifndef GPUPERF_RECORD_PERF_EVENT_NAMES_H
#define GPUPERF_RECORD_PERF_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "gpuperf/text.h"

// Sets the type and config. False, having offered each name to `suggestion`, if there is none.
bool gp_find_generic_event(const char *name, struct perf_event_attr *attr,
                           struct gp_suggestion *suggestion);

#endif
