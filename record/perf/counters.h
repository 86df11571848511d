// The source behind -e: each event's count for each thread, or for each CPU. The counts of NVTX
// ranges are taken inside the target, by collector/counters.c.
#ifndef GPUPERF_RECORD_PERF_COUNTERS_H
#define GPUPERF_RECORD_PERF_COUNTERS_H

#include "../sources.h"

extern const struct gp_source gp_counters_source;

// In the command's process, before exec: tells its collectors which events to count.
void gp_counters_export(const struct gp_host_options *options);

#endif
