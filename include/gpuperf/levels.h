// The levels of a GPU that a recording keeps as counters, which NVML measures.
#ifndef GPUPERF_LEVELS_H
#define GPUPERF_LEVELS_H

enum gp_level {
    GP_LEVEL_UTILIZATION,
    GP_LEVEL_MEMORY_UTILIZATION,
    GP_LEVEL_MEMORY,
    GP_LEVEL_SM_CLOCK,
    GP_LEVEL_MEMORY_CLOCK,
    GP_LEVEL_POWER,
    GP_LEVEL_POWER_LIMIT,
    GP_LEVEL_TEMPERATURE,
    GP_LEVEL_THROTTLING, // A set of NVML's clock event reasons.
    GP_LEVEL_COUNT,
};

// The counter's name, which is stored in traces.
static inline const char *gp_level_name(enum gp_level level) {
    static const char *const names[GP_LEVEL_COUNT] = {
        [GP_LEVEL_UTILIZATION] = "gpu_utilization_percent",
        [GP_LEVEL_MEMORY_UTILIZATION] = "gpu_memory_utilization_percent",
        [GP_LEVEL_MEMORY] = "gpu_memory_used_bytes",
        [GP_LEVEL_SM_CLOCK] = "gpu_sm_clock_mhz",
        [GP_LEVEL_MEMORY_CLOCK] = "gpu_memory_clock_mhz",
        [GP_LEVEL_POWER] = "gpu_power_watts",
        [GP_LEVEL_POWER_LIMIT] = "gpu_power_limit_watts",
        [GP_LEVEL_TEMPERATURE] = "gpu_temperature_celsius",
        [GP_LEVEL_THROTTLING] = "gpu_throttle_reasons",
    };
    return names[level];
}

#endif
