// NVIDIA's management library, loaded at run time. Any call may take seconds, hang or crash, so
// only a process that can be abandoned makes one.
#ifndef GPUPERF_RECORD_NVML_LIBRARY_H
#define GPUPERF_RECORD_NVML_LIBRARY_H

#include <stdint.h>

#include "gpuperf/error.h"
#include "gpuperf/levels.h"

struct gp_nvml {
    void *library;
    char driver_version[80];
};

bool gp_nvml_start(struct gp_nvml *nvml, struct gp_error *error);

// Each gives NVML's handle, or NULL. `uuid` is as a trace holds it.
void *gp_nvml_find_gpu(const struct gp_nvml *nvml, const char *uuid);
void *gp_nvml_first_gpu(const struct gp_nvml *nvml);

// Each level as gp_from_real gives it, or GP_NULL if the GPU does not tell it.
void gp_nvml_read(const struct gp_nvml *nvml, void *gpu, int64_t levels[GP_LEVEL_COUNT]);

#endif
