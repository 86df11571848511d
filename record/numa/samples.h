// What the kernel's samples become in the trace.
#ifndef GPUPERF_NUMA_SAMPLES_H
#define GPUPERF_NUMA_SAMPLES_H

#include "../perf/sampler.h"
#include "parts.h"
#include "regions.h"

// Each adds what its sort of sample knows to the row, or is false if the sample is of no use.
typedef bool gp_sample_reader(struct gp_journal *journal, struct gp_regions *regions,
                              const struct gp_sample *sample, struct gp_numa_sample_row *row);

gp_sample_reader gp_read_touch;
gp_sample_reader gp_read_load;

#endif
