// Records first touches, local and remote accesses, and load latency: each by sampling events, with
// call chains.
#include "samples.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "encodings.h"
#include "residence.h"

#define DEFAULT_TOUCH_PERIOD 101
#define STACK_BYTES 8192
#define SMALLEST_TOUCH_RING_BYTES (128 << 10)
#define LARGEST_TOUCH_RING_BYTES (4 << 20)
#define LONGEST_FAULT_NS (20 * GP_MILLISECOND)
#define SHARE_PERIOD_NS (500 * GP_MILLISECOND)

struct sampled_part;

// A touch whose fault was still being handled when its page was looked for.
struct early_touch {
    int64_t process;
    pid_t pid;
    struct gp_numa_sample_row row;
    struct gp_chain *chain;
};

struct channel {
    struct sampled_part *part;
    const struct gp_probe *probe;
    struct gp_sampler *sampler;
    double share; // Of the time, for which the event had a counter.
    int64_t share_read_ns;
};

struct sampled_part {
    struct gp_numa *numa;
    enum gp_numa_part which;
    gp_sample_reader *read; // Or NULL.
    gp_probes probes;
    struct channel *channels; // One for each probe.
    struct gp_regions regions;
    GP_ARRAY(struct early_touch) early;
};

// The event comes before the fault is handled. A page that is there already is being copied on
// write, or watched by the kernel's NUMA balancing.
bool gp_read_touch(struct gp_journal *journal, struct gp_regions *regions,
                   const struct gp_sample *sample, struct gp_numa_sample_row *row) {
    (void)journal, (void)regions;
    if (sample->record->page_size) {
        return false;
    }
    row->address = (int64_t)sample->record->address;
    row->home = gp_node_of_page(sample->record->pid, row->address);
    return true;
}

// AMD samples operations of every sort, and times only the loads that miss the first cache.
bool gp_read_load(struct gp_journal *journal, struct gp_regions *regions,
                  const struct gp_sample *sample, struct gp_numa_sample_row *row) {
    const struct gp_perf_record *record = sample->record;
    union perf_mem_data_src source = {.val = record->data_source};
    if (!(source.mem_op & PERF_MEM_OP_LOAD) || !record->weight) {
        return false;
    }
    row->latency = (uint32_t)record->weight;
    row->source = gp_writer_text(journal->writer, gp_load_server(record->data_source));
    if (record->address) {
        row->address = (int64_t)record->address;
        row->home = gp_node_of_page(record->pid, row->address);
        row->region = gp_region_of(regions, journal, sample->process, record->pid, row->address);
    }
    return true;
}

// Page faults need no counter.
static double running_share(const struct channel *channel) {
    return channel->part->which == GP_NUMA_TOUCHES ? 1 : gp_sampler_running_share(channel->sampler);
}

static int64_t events_per_sample(struct channel *channel) {
    int64_t now_ns = channel->part->numa->journal->now_ns;
    if (now_ns - channel->share_read_ns >= SHARE_PERIOD_NS) {
        channel->share_read_ns = now_ns;
        channel->share = running_share(channel);
    }
    const gp_perf_events *events = &channel->probe->events;
    double period = (double)events->items[events->count - 1].attr.sample_period;
    return (int64_t)(channel->share > 0 ? period / channel->share : period);
}

static void on_sample(void *context, const struct gp_sample *sample) {
    struct channel *channel = context;
    struct sampled_part *part = channel->part;
    struct gp_numa_sample_row row =
        GP_ROW(numa_sample, .start = sample->record->time_ns, .thread = sample->thread,
               .name = gp_writer_text(part->numa->journal->writer, channel->probe->name),
               .node = gp_node_of_cpu(&part->numa->topology, sample->record->cpu),
               .count = events_per_sample(channel));
    if (part->read && !part->read(part->numa->journal, &part->regions, sample, &row)) {
        return;
    }
    struct gp_chain *chain = gp_sampler_chain(channel->sampler, sample);
    if (part->which == GP_NUMA_TOUCHES && row.home == GP_NULL) {
        GP_PUSH(part->early,
                (struct early_touch){sample->process, sample->record->pid, row, chain});
    } else {
        gp_sampler_write(channel->sampler, sample->process, &row, chain);
    }
}

static void place_early_touches(struct sampled_part *part, int64_t before_ns) {
    size_t kept = 0;
    for (size_t i = 0; i < part->early.count; i++) {
        struct early_touch *touch = &part->early.items[i];
        if (touch->row.start < before_ns) {
            touch->row.home = gp_node_of_page(touch->pid, touch->row.address);
            gp_sampler_write(part->channels->sampler, touch->process, &touch->row, touch->chain);
        } else {
            part->early.items[kept++] = *touch;
        }
    }
    part->early.count = kept;
}

static void drain(void *state) {
    struct sampled_part *part = state;
    for (size_t i = 0; i < part->probes.count; i++) {
        gp_sampler_drain(part->channels[i].sampler);
    }
    place_early_touches(part, part->numa->journal->now_ns - LONGEST_FAULT_NS);
}

static void look(void *state) {
    struct sampled_part *part = state;
    gp_regions_free(&part->regions);
}

static void set_paused(void *state, bool is_paused) {
    struct sampled_part *part = state;
    for (size_t i = 0; i < part->probes.count; i++) {
        gp_sampler_set_paused(part->channels[i].sampler, is_paused);
    }
}

static void free_part(struct sampled_part *part) {
    for (size_t i = 0; i < part->probes.count && part->channels[i].sampler; i++) {
        gp_sampler_close(part->channels[i].sampler);
    }
    gp_regions_free(&part->regions);
    gp_probes_free(&part->probes);
    free(part->early.items);
    free(part->channels);
    free(part);
}

static void close_part(void *state) {
    struct sampled_part *part = state;
    double share = 1;
    for (size_t i = 0; i < part->probes.count; i++) {
        double own = running_share(&part->channels[i]);
        share = GP_MIN(share, own);
        gp_sampler_stop(part->channels[i].sampler);
    }
    place_early_touches(part, INT64_MAX);
    if (share < 0.99) {
        gp_journal_notice(part->numa->journal, GP_NULL, GP_NULL, GP_NUMA_NOTICE, false,
                          "NUMA %s: an event had a counter for only %.0f%% of the time, and its "
                          "counts are scaled up; --numa-only frees counters",
                          gp_numa_part_name(part->which), 100 * share);
    }
    free_part(part);
}

// A user may lock 516 KiB for each CPU and then up to `ulimit -l`, for all samplers together.
// Faults come in bursts, and get up to a third of that.
static size_t ring_bytes(enum gp_numa_part which) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    rlim_t spare_bytes = (geteuid() == 0 ? RLIM_INFINITY : limit.rlim_cur) / get_nprocs() / 3;
    size_t bytes = SMALLEST_TOUCH_RING_BYTES;
    while (bytes < LARGEST_TOUCH_RING_BYTES &&
           2 * bytes - SMALLEST_TOUCH_RING_BYTES <= spare_bytes) {
        bytes *= 2;
    }
    return which == GP_NUMA_TOUCHES ? bytes : GP_MAX(bytes / 8, SMALLEST_TOUCH_RING_BYTES / 2);
}

// Takes over the probes. `wanted` is what each sample must hold beyond the usual.
static void *open_part(struct sampled_part settings, uint64_t wanted, struct gp_error *error) {
    struct sampled_part *part = gp_allocate(1, sizeof *part);
    *part = settings;
    part->channels = gp_allocate(part->probes.count, sizeof *part->channels);
    for (size_t i = 0; i < part->probes.count; i++) {
        struct channel *channel = &part->channels[i];
        *channel = (struct channel){.part = part, .probe = &part->probes.items[i]};
        const gp_perf_events *events = &channel->probe->events;
        events->items[events->count - 1].attr.sample_type |= wanted;
        struct gp_sampling sampling = {
            .what = "NUMA samples",
            .events = events->items,
            .event_count = events->count,
            .stack_bytes = STACK_BYTES,
            .ring_bytes = ring_bytes(part->which),
            .reads_python = true,
            .context = channel,
            .on_sample = on_sample,
        };
        struct gp_perf_refusal refusal;
        channel->sampler = gp_sampler_open(part->numa->host, &sampling, &refusal);
        if (!channel->sampler) {
            gp_fail(error, "%s: %s", refusal.status, refusal.remedy);
            free_part(part);
            return NULL;
        }
    }
    return part;
}

static struct sampled_part touches(struct gp_numa *numa) {
    int64_t period = numa->host->options->numa.touch_period;
    struct gp_probe faults = {.name = GP_SAMPLE_TOUCH};
    GP_PUSH(faults.events, (struct gp_perf_event){
                               .attr = {.size = sizeof(struct perf_event_attr),
                                        .type = PERF_TYPE_SOFTWARE,
                                        .config = PERF_COUNT_SW_PAGE_FAULTS,
                                        .sample_period = period ? period : DEFAULT_TOUCH_PERIOD}});
    struct sampled_part part = {.numa = numa, .which = GP_NUMA_TOUCHES, .read = gp_read_touch};
    GP_PUSH(part.probes, faults);
    return part;
}

static void *open_touches(struct gp_numa *numa, struct gp_error *error) {
    void *part = open_part(touches(numa), PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE, error);
    if (!part && (part = open_part(touches(numa), PERF_SAMPLE_ADDR, error))) {
        gp_journal_notice(numa->journal, GP_NULL, GP_NULL, GP_NUMA_NOTICE, false,
                          "NUMA touches: before Linux 5.11, faults on pages that are already "
                          "there count as first touches too");
    }
    return part;
}

static void *open_accesses(struct gp_numa *numa, struct gp_error *error) {
    struct sampled_part part = {
        .numa = numa, .which = GP_NUMA_ACCESSES, .probes = gp_access_probes()};
    if (!part.probes.count) {
        gp_fail(error,
                GP_NOT_SUPPORTED ": the CPU shows no counters of local and remote loads; "
                                 "they need a Xeon or EPYC, and in a virtual machine, its PMU");
        return NULL;
    }
    return open_part(part, 0, error);
}

static void *open_latency(struct gp_numa *numa, struct gp_error *error) {
    struct sampled_part part = {.numa = numa,
                                .which = GP_NUMA_LATENCY,
                                .read = gp_read_load,
                                .probes = gp_latency_probes()};
    if (!part.probes.count) {
        gp_fail(error, GP_NOT_SUPPORTED ": the CPU shows no way to sample loads; it needs Intel's "
                                        "mem-loads or AMD's ibs_op, which virtual machines hide");
        return NULL;
    }
    return open_part(part, PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC, error);
}

const struct gp_numa_recorder gp_touches_recorder = {open_touches, drain, look, set_paused,
                                                     close_part};
const struct gp_numa_recorder gp_accesses_recorder = {open_accesses, drain, look, set_paused,
                                                      close_part};
const struct gp_numa_recorder gp_latency_recorder = {open_latency, drain, look, set_paused,
                                                     close_part};
