// Asks NVML for a GPU's levels. The little that is needed of nvml.h is declared here, since many
// toolkits lack it. Every function returns 0 for success, and an old driver may lack any of them.
#include "library.h"

#include <dlfcn.h>
#include <stdio.h>

#include "gpuperf/schema.h"

#define LIBRARY "libnvidia-ml.so.1"

enum {
    CLOCK_OF_SMS = 1,
    CLOCK_OF_MEMORY = 2,
    SENSOR_ON_DIE = 0,
};

struct utilization {
    unsigned gpu;
    unsigned memory;
};

struct memory_v2 {
    unsigned version;
    unsigned long long total;
    unsigned long long reserved;
    unsigned long long free;
    unsigned long long used;
};

static bool ask(const struct gp_nvml *nvml, const char *name, void *gpu, void *answer) {
    int (*function)(void *gpu, void *answer) = dlsym(nvml->library, name);
    return function && function(gpu, answer) == 0;
}

static const char *describe(const struct gp_nvml *nvml, int result) {
    const char *(*function)(int result) = dlsym(nvml->library, "nvmlErrorString");
    const char *text = function ? function(result) : NULL;
    return text ? text : "it gives no reason";
}

bool gp_nvml_start(struct gp_nvml *nvml, struct gp_error *error) {
    *nvml = (struct gp_nvml){.library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL)};
    if (!nvml->library) {
        return gp_fail(error, "%s", dlerror());
    }
    int (*start)(void) = dlsym(nvml->library, "nvmlInit_v2");
    int (*get_version)(char *text, unsigned size) =
        dlsym(nvml->library, "nvmlSystemGetDriverVersion");
    if (!start || !get_version) {
        return gp_fail(error, LIBRARY " is not NVML");
    }
    int result = start();
    result = result ? result : get_version(nvml->driver_version, sizeof nvml->driver_version - 1);
    return !result ||
           gp_fail(error, "NVML does not start: %s (error %d)", describe(nvml, result), result);
}

// CUDA gives the same 16 bytes for a whole GPU and for a MIG instance, which NVML spells apart.
void *gp_nvml_find_gpu(const struct gp_nvml *nvml, const char *uuid) {
    int (*find)(const char *uuid, void **gpu) = dlsym(nvml->library, "nvmlDeviceGetHandleByUUID");
    char instance[64];
    snprintf(instance, sizeof instance, "MIG%s", strchrnul(uuid, '-'));
    void *gpu = NULL;
    return find && (find(uuid, &gpu) == 0 || find(instance, &gpu) == 0) ? gpu : NULL;
}

void *gp_nvml_first_gpu(const struct gp_nvml *nvml) {
    int (*find)(unsigned index, void **gpu) = dlsym(nvml->library, "nvmlDeviceGetHandleByIndex_v2");
    void *gpu = NULL;
    return find && find(0, &gpu) == 0 ? gpu : NULL;
}

static int64_t read_part(const struct gp_nvml *nvml, const char *name, void *gpu, int part) {
    int (*function)(void *gpu, int part, unsigned *answer) = dlsym(nvml->library, name);
    unsigned answer;
    return function && function(gpu, part, &answer) == 0 ? gp_from_real(answer) : GP_NULL;
}

static int64_t read_watts(const struct gp_nvml *nvml, const char *name, void *gpu) {
    unsigned milliwatts;
    return ask(nvml, name, gpu, &milliwatts) ? gp_from_real(milliwatts / 1000.0) : GP_NULL;
}

// As nvidia-smi counts it: without what the driver reserves.
static int64_t read_memory(const struct gp_nvml *nvml, void *gpu) {
    struct memory_v2 memory = {.version = sizeof memory | 2 << 24};
    return ask(nvml, "nvmlDeviceGetMemoryInfo_v2", gpu, &memory) ? gp_from_real((double)memory.used)
                                                                 : GP_NULL;
}

static int64_t read_throttling(const struct gp_nvml *nvml, void *gpu) {
    unsigned long long reasons;
    bool is_known = ask(nvml, "nvmlDeviceGetCurrentClocksEventReasons", gpu, &reasons) ||
                    ask(nvml, "nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &reasons);
    return is_known ? gp_from_real((double)reasons) : GP_NULL;
}

void gp_nvml_read(const struct gp_nvml *nvml, void *gpu, int64_t levels[GP_LEVEL_COUNT]) {
    struct utilization percent;
    bool is_known = ask(nvml, "nvmlDeviceGetUtilizationRates", gpu, &percent);
    levels[GP_LEVEL_UTILIZATION] = is_known ? gp_from_real(percent.gpu) : GP_NULL;
    levels[GP_LEVEL_MEMORY_UTILIZATION] = is_known ? gp_from_real(percent.memory) : GP_NULL;
    levels[GP_LEVEL_MEMORY] = read_memory(nvml, gpu);
    levels[GP_LEVEL_SM_CLOCK] = read_part(nvml, "nvmlDeviceGetClockInfo", gpu, CLOCK_OF_SMS);
    levels[GP_LEVEL_MEMORY_CLOCK] = read_part(nvml, "nvmlDeviceGetClockInfo", gpu, CLOCK_OF_MEMORY);
    levels[GP_LEVEL_POWER] = read_watts(nvml, "nvmlDeviceGetPowerUsage", gpu);
    levels[GP_LEVEL_POWER_LIMIT] = read_watts(nvml, "nvmlDeviceGetEnforcedPowerLimit", gpu);
    levels[GP_LEVEL_TEMPERATURE] = read_part(nvml, "nvmlDeviceGetTemperature", gpu, SENSOR_ON_DIE);
    levels[GP_LEVEL_THROTTLING] = read_throttling(nvml, gpu);
}
