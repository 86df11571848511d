// A fake libnvidia-ml. It lists the fake driver's two GPUs in the opposite order, as NVML may, and
// gives each fixed levels. FAKE_NVML names one way to go wrong: see docs/fake-cuda.md.
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUCCESS = 0,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    DRIVER_NOT_LOADED = 9,
    GPU_IS_LOST = 15,
    VERSION_MISMATCH = 25,
};

struct gpu {
    const char *uuid;
    unsigned utilization[2];
    unsigned long long used_bytes;
    unsigned clocks_mhz[3];
    unsigned milliwatts;
    unsigned celsius;
    unsigned long long reasons;
};

static struct gpu gpus[] = {
    {"66616b65-0000-0000-0000-000000000001", {11, 5}, 1ULL << 30, {1, 345, 2619}, 75500, 31, 0x1},
    {"66616b65-0000-0000-0000-000000000000",
     {93, 41},
     12ULL << 30,
     {1, 1755, 3201},
     412250,
     67,
     0x4},
};

static int readings;

static bool is_staged(const char *word) {
    const char *staged = getenv("FAKE_NVML");
    return staged && strcmp(staged, word) == 0;
}

static int outcome(void) {
    return is_staged("lost") && readings > 2 ? GPU_IS_LOST : SUCCESS;
}

int nvmlInit_v2(void) {
    while (is_staged("hang")) {
        pause();
    }
    if (is_staged("crash")) {
        raise(SIGKILL);
    }
    return is_staged("no_driver") ? DRIVER_NOT_LOADED : SUCCESS;
}

const char *nvmlErrorString(int result) {
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlSystemGetDriverVersion(char *version, unsigned size) {
    snprintf(version, size, "580.00.01");
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct gpu **gpu) {
    *gpu = index < 2 ? &gpus[index] : NULL;
    return *gpu ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct gpu **gpu) {
    const char *prefix = is_staged("mig") ? "MIG-" : "GPU-";
    for (*gpu = gpus; *gpu < gpus + 2 && !is_staged("other_gpus"); ++*gpu) {
        if (strncmp(uuid, prefix, 4) == 0 && strcmp(uuid + 4, (*gpu)->uuid) == 0) {
            return SUCCESS;
        }
    }
    return NOT_FOUND;
}

int nvmlDeviceGetUtilizationRates(const struct gpu *gpu, unsigned percent[2]) {
    readings++;
    while (is_staged("stall") && readings > 1) {
        pause();
    }
    memcpy(percent, gpu->utilization, sizeof gpu->utilization);
    return is_staged("mig") ? NOT_SUPPORTED : outcome();
}

// A version in the first word, then total, reserved, free and used.
int nvmlDeviceGetMemoryInfo_v2(const struct gpu *gpu, unsigned long long memory[5]) {
    unsigned version;
    memcpy(&version, memory, sizeof version);
    memory[4] = gpu->used_bytes;
    return version == 0x02000028 ? outcome() : VERSION_MISMATCH;
}

int nvmlDeviceGetClockInfo(const struct gpu *gpu, int clock, unsigned *mhz) {
    *mhz = gpu->clocks_mhz[clock];
    return outcome();
}

int nvmlDeviceGetPowerUsage(const struct gpu *gpu, unsigned *milliwatts) {
    *milliwatts = gpu->milliwatts;
    return is_staged("mig") ? NOT_SUPPORTED : outcome();
}

int nvmlDeviceGetEnforcedPowerLimit(const struct gpu *gpu, unsigned *milliwatts) {
    (void)gpu;
    *milliwatts = 700000;
    return outcome();
}

int nvmlDeviceGetTemperature(const struct gpu *gpu, int sensor, unsigned *celsius) {
    *celsius = gpu->celsius;
    return sensor == 0 ? outcome() : INVALID_ARGUMENT;
}

// Under its older name alone, as before driver 535.
int nvmlDeviceGetCurrentClocksThrottleReasons(const struct gpu *gpu, unsigned long long *reasons) {
    *reasons = gpu->reasons;
    return outcome();
}
