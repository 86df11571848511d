// The source behind --cpu: samples of running threads, and the stretches for which they were off.
#ifndef GPUPERF_RECORD_PERF_CPU_H
#define GPUPERF_RECORD_PERF_CPU_H

#include "../sources.h"

extern const struct gp_source gp_cpu_source;

#endif
