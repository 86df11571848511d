// Has the gauge read each GPU that is in use, and writes its levels as counters of that GPU's
// earliest user. Every reading is written, changed or not, so any stretch of a trace has them.
#include "source.h"

#include "gauge.h"

#define PERIOD_NS (200 * GP_MILLISECOND)
#define STALE_NS (2 * GP_SECOND)

struct track {
    int64_t asked_ns; // GP_NULL unless an answer is awaited.
    int64_t process;  // That holds its latest levels; GP_NULL if they have been ended.
    bool is_unreadable;
    bool is_known[GP_LEVEL_COUNT];
};

struct nvml_source {
    struct gp_journal *journal;
    struct gp_gauge gauge;
    GP_ARRAY(struct track) tracks; // In the order of the journal's GPUs.
    bool has_status;
    bool is_paused;
};

static void *open_source(struct gp_host *host) {
    struct gp_gauge gauge;
    if (host->options->no_nvml || !gp_gauge_start(&gauge)) {
        return NULL;
    }
    struct nvml_source *source = gp_allocate(1, sizeof *source);
    *source = (struct nvml_source){.journal = host->journal, .gauge = gauge};
    return source;
}

// A level holds until its next row, so one that is no longer known gets a row with no value.
static void write_level(struct nvml_source *source, size_t gpu, enum gp_level level,
                        int64_t time_ns, int64_t value) {
    struct gp_writer *writer = source->journal->writer;
    struct track *track = &source->tracks.items[gpu];
    if (value != GP_NULL || track->is_known[level]) {
        gp_write(writer, track->process,
                 &GP_ROW(counter, .start = time_ns, .value = value,
                         .name = gp_writer_text(writer, gp_level_name(level)),
                         .device = source->journal->gpus.items[gpu].device));
    }
    track->is_known[level] = value != GP_NULL;
}

static void end_levels(struct nvml_source *source, size_t gpu, int64_t time_ns) {
    for (enum gp_level level = 0; level < GP_LEVEL_COUNT; level++) {
        write_level(source, gpu, level, time_ns, GP_NULL);
    }
    source->tracks.items[gpu].process = GP_NULL;
}

static int64_t holder_of(const struct nvml_source *source, size_t gpu) {
    const struct gp_gpu *used = &source->journal->gpus.items[gpu];
    return used->users.count && !source->is_paused ? used->users.items[0] : GP_NULL;
}

static void take_reading(struct nvml_source *source, const struct gp_gauge_reading *reading) {
    struct track *track = &source->tracks.items[reading->gpu];
    track->asked_ns = GP_NULL;
    track->is_unreadable = !reading->is_readable;
    if (!source->has_status) {
        gp_journal_property(source->journal, GP_NULL,
                            reading->is_readable ? "nvidia_driver" : "nvml_failure",
                            reading->status);
        source->has_status = true;
    }
    int64_t holder = reading->is_readable ? holder_of(source, reading->gpu) : GP_NULL;
    if (holder != track->process) {
        end_levels(source, reading->gpu, reading->time_ns - 1);
        track->process = holder;
    }
    for (enum gp_level level = 0; holder != GP_NULL && level < GP_LEVEL_COUNT; level++) {
        write_level(source, reading->gpu, level, reading->time_ns, reading->levels[level]);
    }
}

static void drain(void *state) {
    struct nvml_source *source = state;
    struct gp_gauge_reading reading;
    while (source->tracks.count && gp_gauge_receive(&source->gauge, &reading)) {
        take_reading(source, &reading);
    }
}

static void tick(void *state) {
    struct nvml_source *source = state;
    const struct gp_journal *journal = source->journal;
    while (source->tracks.count < journal->gpus.count) {
        GP_PUSH(source->tracks, (struct track){.asked_ns = GP_NULL, .process = GP_NULL});
    }
    for (size_t gpu = 0; gpu < source->tracks.count; gpu++) {
        struct track *track = &source->tracks.items[gpu];
        bool is_awaited = track->asked_ns != GP_NULL;
        if (holder_of(source, gpu) == GP_NULL ||
            (is_awaited && journal->now_ns - track->asked_ns > STALE_NS)) {
            end_levels(source, gpu, journal->now_ns);
        } else if (!is_awaited && !track->is_unreadable) {
            struct gp_gauge_reading question = {.gpu = gpu};
            memcpy(question.uuid, journal->gpus.items[gpu].uuid, sizeof question.uuid);
            gp_gauge_ask(&source->gauge, &question);
            track->asked_ns = journal->now_ns;
        }
    }
}

static void set_paused(void *state, bool is_paused) {
    struct nvml_source *source = state;
    source->is_paused = is_paused;
    for (size_t gpu = 0; is_paused && gpu < source->tracks.count; gpu++) {
        end_levels(source, gpu, gp_now_ns());
    }
}

static void close_source(void *state) {
    struct nvml_source *source = state;
    drain(source);
    gp_gauge_stop(&source->gauge);
    free(source->tracks.items);
    free(source);
}

const struct gp_source gp_nvml_source = {
    .open = open_source,
    .drain = drain,
    .tick = tick,
    .period_ns = PERIOD_NS,
    .set_paused = set_paused,
    .close = close_source,
};
