// Turns perf's spellings of events into what perf_event_open takes. Encodings come from sysfs,
// which is /sys unless $GPUPERF_SYSFS names another tree.
#ifndef GPUPERF_RECORD_PERF_EVENTS_H
#define GPUPERF_RECORD_PERF_EVENTS_H

#include "pmu.h"

struct gp_perf_event {
    struct perf_event_attr attr; // Its type, configs and modifiers.
    char name[256];              // As typed. The counters of an uncore PMU's units share one.
    char pmu[64];                // Or empty.
    char unit[32];               // Or empty.
    double scale;                // From a count to the unit.
    bool is_member;              // Of the group that the nearest earlier non-member leads.
    bool has_level;              // :u, :k or :h says where it counts.
    bool is_missing;             // This machine lacks its PMU, so `attr` means nothing.
};

typedef GP_ARRAY(struct gp_perf_event) gp_perf_events;

// Appends the events of a list such as "cycles:u,{r1010,cpu/event=0x3c/}". On a CPU with two kinds
// of core, a hardware event becomes one for each. The caller frees the items, also on failure.
bool gp_perf_parse(const char *list, gp_perf_events *events, struct gp_error *error);

#endif
