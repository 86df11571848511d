// The header's table: each GPU's busy share, and what NVML says of it.
#include <math.h>

#include "gpuperf/text.h"
#include "header.h"
#include "summary/sections.h"

#define GIB 0x1p30

// NVML's reasons for a lowered clock. The lowest bit says only that the GPU is idle.
static const struct {
    uint64_t bits;
    const char *words;
} throttlings[] = {
    {0x4, "power cap"},   {0x20 | 0x40, "heat"}, {0x80, "power brake"},      {0x8, "hardware"},
    {0x10, "sync boost"}, {0x2, "set clocks"},   {~UINT64_C(0xff), "other"},
};

static void add_throttling(struct gp_table *table, const struct gp_level_summary *level) {
    struct gp_output words = {0};
    for (size_t i = 0; i < GP_COUNT_OF(throttlings); i++) {
        if (level->bits & throttlings[i].bits) {
            gp_put_format(&words, "%s%s", words.size ? ", " : "", throttlings[i].words);
        }
    }
    gp_put_string(&words, words.size ? "" : "no");
    gp_put_char(&words, '\0');
    gp_cell_text(table, level->readings ? words.start : NULL);
    gp_output_close(&words);
}

// "412/700 W", or without the second if that is NAN.
static void add_pair(struct gp_table *table, int decimals, double first, double second,
                     const char *unit) {
    char *text = isnan(second) ? gp_format("%.*f%s", decimals, first, unit)
                               : gp_format("%.*f/%.0f%s", decimals, first, second, unit);
    gp_cell_text(table, isnan(first) ? NULL : text);
    free(text);
}

static void add_levels(struct gp_table *table, const struct gp_gpu_levels *gpu, int64_t capacity,
                       bool is_live) {
    double shown[GP_LEVEL_COUNT];
    for (enum gp_level level = 0; level < GP_LEVEL_COUNT; level++) {
        const struct gp_level_summary *summary = &gpu->of[level];
        shown[level] = is_live                    ? summary->latest
                       : level == GP_LEVEL_MEMORY ? summary->most
                                                  : summary->mean;
    }
    add_pair(table, 0, shown[GP_LEVEL_UTILIZATION], NAN, "%");
    add_pair(table, 1, shown[GP_LEVEL_MEMORY] / GIB, capacity > 0 ? (double)capacity / GIB : NAN,
             " GiB");
    add_pair(table, 0, shown[GP_LEVEL_SM_CLOCK], shown[GP_LEVEL_MEMORY_CLOCK], " MHz");
    add_pair(table, 0, shown[GP_LEVEL_POWER], shown[GP_LEVEL_POWER_LIMIT], " W");
    add_pair(table, 0, shown[GP_LEVEL_TEMPERATURE], NAN, " C");
    add_throttling(table, &gpu->of[GP_LEVEL_THROTTLING]);
}

static void add_gpu(struct gp_table *table, const struct gp_moment *moment,
                    const struct gp_busy_history *history, size_t position) {
    int64_t id = gp_device_at(position);
    const struct gp_device_row *device = GP_GET(moment->trace, device, id);
    int64_t first = (moment->window.from_ns - history->origin_ns) / history->bucket_ns;
    struct gp_share share = gp_busy_history_sum(history, position, first, history->end);
    char *name = gp_name_gpu(moment->trace, id);
    gp_cell_text(table, name);
    gp_cell_string(table, moment->trace, device->name);
    if (share.known_ns) {
        gp_cell_number(table, gp_from_real(100 * (double)share.busy_ns / (double)share.known_ns));
    } else {
        gp_cell_text(table, "-");
    }
    gp_cell_number(table, share.known_ns);
    add_levels(
        table,
        &moment->levels[id == GP_NULL ? gp_trace_count(moment->trace, GP_DEVICE) : (size_t)id],
        device->memory, moment->is_live);
    free(name);
}

void gp_print_gpus(struct gp_page *page, const struct gp_moment *moment,
                   const struct gp_busy_history *history) {
    bool is_live = moment->is_live;
    const struct gp_table_column columns[] = {
        {"gpu", "", .type = GP_CELL_TEXT},
        {"model", "model", .type = GP_CELL_TEXT, .sacrifice = 6},
        {"busy", "busy", .type = GP_CELL_PERCENT},
        {"known", "of", .type = GP_CELL_DURATION},
        {"utilization", "util", .type = GP_CELL_NUMBER, .sacrifice = 1},
        {"memory", is_live ? "memory" : "peak memory", .type = GP_CELL_NUMBER, .sacrifice = 2},
        {"clocks", "SM/mem clock", .type = GP_CELL_NUMBER, .sacrifice = 4},
        {"power", "power", .type = GP_CELL_NUMBER, .sacrifice = 3},
        {"temperature", "temp", .type = GP_CELL_NUMBER, .sacrifice = 5},
        {"throttling", "throttled", .type = GP_CELL_TEXT, .sacrifice = 1},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "gpus", NULL, columns, GP_SPARSE_ROWS);
    for (size_t position = 0; position <= gp_trace_count(moment->trace, GP_DEVICE); position++) {
        if (history->gpus.items[position].is_used) {
            add_gpu(&table, moment, history, position);
        }
    }
    gp_table_end(&table);
    if (!table.cell_count) {
        gp_page_paragraph(page, GP_FAINT, "No GPU has been given work.");
    }
}
