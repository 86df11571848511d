// Follows forks and exits, through an event that counts nothing.
#include "lineage.h"

#define RING_BYTES (64 << 10)

static void on_record(void *context, const struct gp_sample *sample) {
    struct gp_lineage *lineage = context;
    const struct gp_perf_record *record = sample->record;
    int64_t own = gp_map_get(&lineage->positions, record->tid, -1);
    int64_t ancestor = gp_map_get(&lineage->ancestors, record->parent_tid, -1);
    if (record->type == PERF_RECORD_FORK && own < 0 && ancestor >= 0) {
        struct gp_root *root = &lineage->roots.items[ancestor];
        root->descendant_count++;
        root->has_forked |= record->pid != root->pid;
        gp_map_set(&lineage->ancestors, record->tid, ancestor);
        gp_map_set(&lineage->born_ns, record->tid, record->time_ns);
        gp_map_set(&lineage->living, record->tid, record->pid);
    } else if (record->type == PERF_RECORD_EXIT) {
        gp_map_remove(&lineage->living, record->tid);
        if (own >= 0) {
            lineage->roots.items[own].end_ns = record->time_ns;
        }
    }
}

static void on_loss(void *context) {
    ((struct gp_lineage *)context)->is_doubtful = true;
}

static pid_t process_of(pid_t tid) {
    char *status = gp_read_text(NULL, "/proc/%d/status", tid);
    const char *line = status ? strstr(status, "\nTgid:") : NULL;
    pid_t pid = line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : tid;
    free(status);
    return pid;
}

void gp_lineage_open(struct gp_lineage *lineage, struct gp_host *host, const gp_pids *roots) {
    *lineage = (struct gp_lineage){0};
    for (size_t i = 0; i < roots->count; i++) {
        pid_t pid = process_of(roots->items[i]);
        gp_roster_thread(host->journal, gp_roster_process(host->journal, pid), roots->items[i]);
        gp_map_set(&lineage->positions, roots->items[i], (int64_t)i);
        gp_map_set(&lineage->ancestors, roots->items[i], (int64_t)i);
        gp_map_set(&lineage->living, roots->items[i], pid);
        GP_PUSH(lineage->roots, (struct gp_root){.pid = pid});
    }
    struct gp_perf_event dummy = {.attr = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}};
    struct gp_sampling sampling = {"the starts of threads",
                                   &dummy,
                                   1,
                                   .ring_bytes = RING_BYTES,
                                   .context = lineage,
                                   .on_other = on_record,
                                   .on_loss = on_loss};
    lineage->sampler = gp_sampler_open(host, &sampling, &(struct gp_perf_refusal){0});
    lineage->is_doubtful = !lineage->sampler;
}

void gp_lineage_drain(struct gp_lineage *lineage) {
    if (lineage->sampler) {
        gp_sampler_drain(lineage->sampler);
    }
}

void gp_lineage_stop(struct gp_lineage *lineage) {
    if (lineage->sampler) {
        gp_sampler_close(lineage->sampler);
    }
    lineage->sampler = NULL;
}

void gp_lineage_close(struct gp_lineage *lineage) {
    gp_lineage_stop(lineage);
    gp_map_free(&lineage->positions);
    gp_map_free(&lineage->ancestors);
    gp_map_free(&lineage->born_ns);
    gp_map_free(&lineage->living);
    free(lineage->roots.items);
}

const struct gp_root *gp_lineage_root(const struct gp_lineage *lineage, pid_t tid) {
    return &lineage->roots.items[gp_map_get(&lineage->positions, tid, 0)];
}
