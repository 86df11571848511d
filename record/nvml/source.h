// The source of each GPU's utilisation, memory, clocks, power and throttling.
#ifndef GPUPERF_RECORD_NVML_SOURCE_H
#define GPUPERF_RECORD_NVML_SOURCE_H

#include "../sources.h"

extern const struct gp_source gp_nvml_source;

#endif
