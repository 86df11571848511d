// Sums up the counters that hold NVML's readings.
#include "levels.h"

#include <math.h>

#include "gpuperf/map.h"
#include "gpuperf/text.h"

#define LARGEST_LEVEL 0x1p53

static void add_reading(struct gp_level_summary *level, const struct gp_counter_row *counter) {
    double value = gp_to_real(counter->value);
    bool is_known = counter->value != GP_NULL && value >= 0 && value < LARGEST_LEVEL;
    if (counter->start >= level->latest_ns) {
        level->latest_ns = counter->start;
        level->latest = is_known ? value : NAN;
    }
    if (is_known) {
        level->readings++;
        level->mean = level->readings == 1
                          ? value
                          : level->mean + (value - level->mean) / (double)level->readings;
        level->most = fmax(level->most, value);
        level->bits |= (uint64_t)value;
    }
}

static void add_batch(struct gp_gpu_levels *gpus, struct gp_batch *batch, struct gp_window window,
                      const struct gp_map *levels_by_name) {
    for (size_t row = 0; row < gp_batch_chunk(batch)->rows; row++) {
        struct gp_counter_row counter;
        gp_batch_row(batch, row, &counter);
        const int64_t *level = gp_map_find(levels_by_name, counter.name);
        if (level && counter.device != GP_NULL && counter.start >= window.from_ns &&
            counter.start < window.to_ns) {
            add_reading(&gpus[counter.device].of[*level], &counter);
        }
    }
}

struct gp_gpu_levels *gp_measure_levels(const struct gp_trace *trace, struct gp_window window) {
    size_t count = gp_trace_count(trace, GP_DEVICE) + 1;
    struct gp_gpu_levels *gpus = gp_allocate(count, sizeof *gpus);
    struct gp_map levels_by_name = {0};
    for (enum gp_level level = 0; level < GP_LEVEL_COUNT; level++) {
        gp_map_set(&levels_by_name, gp_trace_find_text(trace, gp_level_name(level)), level);
        for (size_t device = 0; device < count; device++) {
            gpus[device].of[level] = (struct gp_level_summary){NAN, NAN, NAN, .latest_ns = GP_NULL};
        }
    }
    struct gp_batch *batch = gp_batch_create(trace);
    struct gp_chunks chunks = gp_trace_chunks(trace, GP_COUNTER);
    for (size_t i = 0; i < chunks.count; i++) {
        const struct gp_chunk *chunk = &chunks.items[i];
        if (chunk->last_ns >= window.from_ns && chunk->first_ns < window.to_ns &&
            gp_batch_load(batch, chunk)) {
            add_batch(gpus, batch, window, &levels_by_name);
        }
    }
    gp_batch_free(batch);
    gp_map_free(&levels_by_name);
    return gpus;
}

char *gp_name_gpu(const struct gp_trace *trace, int64_t device) {
    const struct gp_device_row *row = GP_GET(trace, device, device);
    size_t namesakes = 0;
    for (size_t other = 0; other < gp_trace_count(trace, GP_DEVICE); other++) {
        namesakes += GP_GET(trace, device, other)->ordinal == row->ordinal;
    }
    const char *uuid = gp_trace_text(trace, row->uuid);
    char *number =
        gp_format("GPU %s", row->ordinal == GP_NULL ? "?" : gp_show_count(row->ordinal).text);
    if (namesakes < 2 || device == GP_NULL) {
        return number;
    }
    char *name =
        uuid ? gp_format("%s (%.12s)", number, uuid) : gp_format("%s (#%d)", number, (int)device);
    free(number);
    return name;
}
