// Records where threads run, where pages and pinned buffers lie, and which node each GPU hangs on.
#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "parts.h"
#include "pinned.h"

// Surveys come quickly at first, for short programs. Then they come this often, unless that would
// take more than one part in SHARE_OF_TIME of a core.
#define SURVEY_PERIOD_NS GP_SECOND
#define SHARE_OF_TIME 50
// The latest figures are written at least this often, so that any stretch of the trace has some.
#define REPEAT_PERIOD_NS (2 * GP_SECOND)
#define MOST_CPUS 8192

struct placement {
    struct gp_numa *numa;
    struct gp_journal *journal;
    struct gp_pinned pinned;
    struct gp_surveyor surveyor;
    gp_surveys latest;
    int64_t surveyed_ns; // When the latest round began.
    int64_t next_repeat_ns;
    gp_gpu_slots gpus;
    struct gp_map gpu_ids;   // By the text of the PCI address.
    struct gp_map open_gpus; // By process.
    bool has_been_refused;
};

static void define_gpus(struct placement *placement) {
    struct gp_writer *writer = placement->journal->writer;
    gp_gpu_slots_free(&placement->gpus);
    placement->gpus = gp_gpu_slots_read(&placement->numa->topology);
    for (size_t i = 0; i < placement->gpus.count; i++) {
        const struct gp_gpu_slot *gpu = &placement->gpus.items[i];
        struct gp_numa_gpu_row row =
            GP_ROW(numa_gpu, .recording = placement->journal->recording, .node = gpu->node);
        row.uuid = gp_writer_text(writer, gpu->uuid);
        row.name = gp_writer_text(writer, gpu->name);
        row.pci = gp_writer_text(writer, gpu->pci);
        row.id = gp_map_get(&placement->gpu_ids, row.pci, GP_NULL);
        if (row.id == GP_NULL) {
            gp_map_set(&placement->gpu_ids, row.pci, gp_define(writer, &row));
        } else {
            gp_note(writer, &row);
        }
    }
}

static void note_open_gpus(struct placement *placement, int64_t process, uint64_t minors) {
    uint64_t noted = gp_map_get(&placement->open_gpus, process, 0);
    if (!(minors & ~noted)) {
        return;
    }
    minors |= noted;
    gp_map_set(&placement->open_gpus, process, (int64_t)minors);
    define_gpus(placement); // A GPU that has been opened has its UUID.
    struct gp_buffer list = {0};
    for (size_t i = 0; i < placement->gpus.count; i++) {
        const struct gp_gpu_slot *gpu = &placement->gpus.items[i];
        if (gpu->minor >= 0 && gpu->minor < 64 && minors >> gpu->minor & 1) {
            gp_buffer_append(&list, gpu->pci, strlen(gpu->pci));
            gp_buffer_append(&list, " ", 1);
        }
    }
    if (list.size) {
        list.bytes[list.size - 1] = '\0';
        gp_journal_property(placement->journal, process, GP_NUMA_OPEN_GPUS, (char *)list.bytes);
    }
    free(list.bytes);
}

// As sysfs lists CPUs: "0-3,8".
static int64_t allowed_cpus(struct gp_writer *writer, pid_t tid) {
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(tid, sizeof set, set) != 0) {
        return GP_NULL;
    }
    struct gp_buffer list = {0};
    for (int cpu = 0, left = CPU_COUNT_S(sizeof set, set); left > 0; cpu++) {
        int first = cpu;
        while (CPU_ISSET_S(cpu, sizeof set, set)) {
            cpu++;
        }
        if (cpu > first) {
            char range[32];
            int size = cpu - first == 1 ? snprintf(range, sizeof range, ",%d", first)
                                        : snprintf(range, sizeof range, ",%d-%d", first, cpu - 1);
            gp_buffer_append(&list, range, size);
            left -= cpu - first;
        }
    }
    int64_t text =
        list.size ? gp_writer_bytes(writer, (char *)list.bytes + 1, list.size - 1) : GP_NULL;
    free(list.bytes);
    return text;
}

static void write_runs(struct placement *placement) {
    const struct gp_census *census = &placement->numa->census;
    struct gp_journal *journal = placement->journal;
    for (size_t i = 0; i < census->threads.count; i++) {
        const struct gp_sighting *thread = &census->threads.items[i];
        if (!thread->ran_ns) {
            continue;
        }
        int64_t process = gp_roster_process(journal, thread->pid);
        struct gp_numa_run_row row =
            GP_ROW(numa_run, .start = census->previous_ns, .cpu_time = thread->ran_ns,
                   .duration = census->looked_ns - census->previous_ns,
                   .node = gp_node_of_cpu(&placement->numa->topology, thread->cpu));
        row.thread = gp_roster_thread(journal, process, thread->tid);
        row.allowed = allowed_cpus(journal->writer, thread->tid);
        gp_write(journal->writer, process, &row);
    }
}

static int compare_residences(const void *left, const void *right) {
    const struct gp_residence *a = left;
    const struct gp_residence *b = right;
    int order = a->node != b->node ? GP_COMPARE(a->node, b->node) : strcmp(a->sort, b->sort);
    return order ? order : strcmp(a->policy, b->policy);
}

// Leaves one for each node, sort and policy.
static void sum_up(gp_residences *residences) {
    struct gp_residence *items = residences->items;
    gp_sort(items, residences->count, sizeof *items, compare_residences);
    size_t kept = 0;
    for (size_t i = 0; i < residences->count; i++) {
        if (kept && compare_residences(&items[kept - 1], &items[i]) == 0) {
            items[kept - 1].bytes += items[i].bytes;
        } else if (items[i].bytes) {
            items[kept++] = items[i];
        }
    }
    residences->count = kept;
}

static void write_pages(struct placement *placement) {
    struct gp_journal *journal = placement->journal;
    for (size_t i = 0; i < placement->latest.count; i++) {
        const struct gp_survey *survey = &placement->latest.items[i];
        bool is_fresh = survey->start_ns > placement->next_repeat_ns - REPEAT_PERIOD_NS;
        if (!is_fresh && !gp_census_has_thread(&placement->numa->census, survey->pid)) {
            continue;
        }
        for (size_t k = 0; k < survey->residences.count; k++) {
            const struct gp_residence *part = &survey->residences.items[k];
            struct gp_numa_pages_row row =
                GP_ROW(numa_pages, .start = is_fresh ? survey->start_ns : journal->now_ns,
                       .node = part->node, .bytes = part->bytes);
            row.name = gp_writer_text(journal->writer, part->sort);
            row.policy = gp_writer_text(journal->writer, part->policy);
            gp_write(journal->writer, gp_roster_process(journal, survey->pid), &row);
        }
    }
    gp_pinned_write(&placement->pinned, true);
    placement->next_repeat_ns = journal->now_ns + REPEAT_PERIOD_NS;
}

static void take_in(struct placement *placement, struct gp_survey *survey) {
    if ((survey->cause == EACCES || survey->cause == EPERM) && !placement->has_been_refused) {
        placement->has_been_refused = true;
        gp_journal_notice(placement->journal, GP_NULL, GP_NULL, GP_NUMA_NOTICE, false,
                          "NUMA placement: not permitted: the pages of process %d, and maybe "
                          "others, cannot be seen; record as their owner, or as root",
                          survey->pid);
    }
    if (survey->residences.count) {
        gp_pinned_place(&placement->pinned, survey);
        note_open_gpus(placement, gp_roster_process(placement->journal, survey->pid),
                       survey->open_gpus);
        sum_up(&survey->residences);
    }
}

static void collect(struct placement *placement, bool is_last) {
    if (!gp_surveyor_collect(&placement->surveyor, is_last)) {
        return;
    }
    gp_surveys_free(&placement->latest);
    placement->latest = placement->surveyor.surveys;
    placement->surveyor.surveys = (gp_surveys){0};
    for (size_t i = 0; i < placement->latest.count; i++) {
        take_in(placement, &placement->latest.items[i]);
    }
    write_pages(placement);
}

static bool is_survey_due(const struct placement *placement) {
    int64_t age_ns = placement->surveyed_ns - placement->journal->start_ns;
    int64_t period_ns = placement->pinned.needs_survey ? 0 : GP_MIN(age_ns / 2, SURVEY_PERIOD_NS);
    return !placement->surveyor.is_busy &&
           placement->journal->now_ns - placement->surveyed_ns >=
               GP_MAX(period_ns, SHARE_OF_TIME * placement->surveyor.cost_ns);
}

static void look(void *state) {
    struct placement *placement = state;
    write_runs(placement);
    if (is_survey_due(placement)) {
        placement->surveyed_ns = placement->journal->now_ns;
        placement->pinned.needs_survey = false;
        gp_surveyor_start(&placement->surveyor, &placement->numa->census.processes);
    }
    if (placement->journal->now_ns >= placement->next_repeat_ns && !placement->surveyor.is_busy) {
        write_pages(placement);
    } else {
        gp_pinned_write(&placement->pinned, false);
    }
}

static void drain(void *state) {
    collect(state, false);
}

// Buffers may have been freed between windows, unheard.
static void set_paused(void *state, bool is_paused) {
    struct placement *placement = state;
    if (!is_paused) {
        gp_pinned_finish(&placement->pinned);
        gp_surveys_free(&placement->latest);
    }
}

static void *open_placement(struct gp_numa *numa, struct gp_error *error) {
    if (!numa->topology.nodes.count) {
        gp_fail(error, "not supported: the kernel shows no nodes; use one built with CONFIG_NUMA, "
                       "outside a sandbox such as gVisor");
        return NULL;
    }
    struct placement *placement = gp_allocate(1, sizeof *placement);
    placement->numa = numa;
    placement->journal = placement->pinned.journal = numa->journal;
    numa->journal->pinned = &placement->pinned;
    define_gpus(placement);
    return placement;
}

static void close_placement(void *state) {
    struct placement *placement = state;
    collect(placement, true);
    placement->journal->pinned = NULL;
    gp_pinned_write(&placement->pinned, false);
    gp_pinned_finish(&placement->pinned);
    gp_surveys_free(&placement->latest);
    gp_gpu_slots_free(&placement->gpus);
    gp_map_free(&placement->gpu_ids);
    gp_map_free(&placement->open_gpus);
    free(placement);
}

const struct gp_numa_recorder gp_placement_recorder = {.open = open_placement,
                                                       .drain = drain,
                                                       .look = look,
                                                       .set_paused = set_paused,
                                                       .close = close_placement};
