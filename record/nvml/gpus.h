// The GPUs that CUDA has described, and which traced processes are using each.
#ifndef GPUPERF_RECORD_NVML_GPUS_H
#define GPUPERF_RECORD_NVML_GPUS_H

#include "gpuperf/map.h"

#define GP_UUID_SIZE 48

struct gp_gpu {
    int64_t device;
    char uuid[GP_UUID_SIZE];
    GP_ARRAY(int64_t) users; // Processes, the earliest first.
};

// All zeros is empty. A GPU keeps its position.
typedef GP_ARRAY(struct gp_gpu) gp_gpu_list;

void gp_gpus_add(gp_gpu_list *gpus, int64_t device, const char *uuid);
// Does nothing for a device that was not added.
void gp_gpus_use(gp_gpu_list *gpus, int64_t device, int64_t process);
void gp_gpus_leave(gp_gpu_list *gpus, int64_t process);
void gp_gpus_free(gp_gpu_list *gpus);

#endif
