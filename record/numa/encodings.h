// Which of this machine's hardware events measure locality. The PMUs' aliases and formats in sysfs
// give the encodings; only events that sysfs has no name for are listed by number.
#ifndef GPUPERF_NUMA_ENCODINGS_H
#define GPUPERF_NUMA_ENCODINGS_H

#include <stdint.h>

#include "../perf/events.h"

// An event, or a group whose last event is the one that matters.
struct gp_probe {
    const char *name; // Of its rows.
    gp_perf_events events;
    double bytes_per_count; // For a counter of traffic.
};

typedef GP_ARRAY(struct gp_probe) gp_probes;

// Each is empty if the machine has no such events. Sampled ones have their periods.
gp_probes gp_access_probes(void);
gp_probes gp_latency_probes(void);
gp_probes gp_bandwidth_probes(void);
gp_probes gp_link_probes(void);
void gp_probes_free(gp_probes *probes);

// What served a load, as a GP_SERVED_* word, from a sample's data source. NULL if it does not say.
const char *gp_load_server(uint64_t data_source);

#endif
