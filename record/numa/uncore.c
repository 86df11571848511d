// Records the traffic of each socket's memory controllers, and of its links to other sockets. These
// counters see the whole machine, whatever is being recorded.
#include <errno.h>
#include <unistd.h>

#include "../perf/open.h"
#include "encodings.h"
#include "parts.h"

struct reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

struct counter {
    int fd;
    const char *name;
    int64_t socket;
    double bytes_per_count;
    struct reading last;
};

struct uncore {
    struct gp_numa *numa;
    GP_ARRAY(struct counter) counters; // Those of one socket and name are together.
    int64_t read_ns;
    bool is_paused;
};

// Since the last call, scaled up for the time that it shared its counter. GP_NULL if it had none.
static int64_t take_bytes(struct counter *counter) {
    struct reading before = counter->last;
    struct reading *now = &counter->last;
    if (read(counter->fd, now, sizeof *now) != sizeof *now ||
        now->running_ns == before.running_ns) {
        return GP_NULL;
    }
    double share = (double)(now->running_ns - before.running_ns) /
                   (double)(now->enabled_ns - before.enabled_ns);
    return (int64_t)((double)(now->count - before.count) * counter->bytes_per_count / share);
}

static int compare_counters(const void *left, const void *right) {
    const struct counter *a = left;
    const struct counter *b = right;
    return a->socket != b->socket ? GP_COMPARE(a->socket, b->socket) : strcmp(a->name, b->name);
}

static void read_all(struct uncore *uncore) {
    struct gp_journal *journal = uncore->numa->journal;
    int64_t now_ns = gp_now_ns();
    int64_t sum = 0;
    for (size_t i = 0; i < uncore->counters.count; i++) {
        struct counter *counter = &uncore->counters.items[i];
        int64_t bytes = take_bytes(counter);
        sum = sum == GP_NULL || bytes == GP_NULL ? GP_NULL : sum + bytes;
        if (i + 1 < uncore->counters.count && compare_counters(counter, counter + 1) == 0) {
            continue;
        }
        if (!uncore->is_paused) {
            struct gp_numa_traffic_row row =
                GP_ROW(numa_traffic, .start = uncore->read_ns, .duration = now_ns - uncore->read_ns,
                       .name = gp_writer_text(journal->writer, counter->name),
                       .node = gp_node_of_socket(&uncore->numa->topology, counter->socket),
                       .socket = counter->socket, .bytes = sum);
            gp_write(journal->writer, gp_roster_machine(journal), &row);
        }
        sum = 0;
    }
    uncore->read_ns = now_ns;
}

static void look(void *state) {
    struct uncore *uncore = state;
    if (uncore->numa->journal->now_ns - uncore->read_ns >= GP_TRAFFIC_PERIOD_NS) {
        read_all(uncore);
    }
}

static void set_paused(void *state, bool is_paused) {
    struct uncore *uncore = state;
    read_all(uncore);
    uncore->is_paused = is_paused;
}

static void free_uncore(struct uncore *uncore) {
    for (size_t i = 0; i < uncore->counters.count; i++) {
        close(uncore->counters.items[i].fd);
    }
    free(uncore->counters.items);
    free(uncore);
}

static void close_uncore(void *state) {
    read_all(state);
    free_uncore(state);
}

// The PMU names one CPU of each socket.
static bool open_counters(struct uncore *uncore, const struct gp_probe *probe,
                          struct gp_error *error) {
    struct gp_perf_event *event = probe->events.items;
    event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    gp_cpus cpus = gp_pmu_cpus(event->pmu);
    bool is_open = true;
    for (size_t i = 0; is_open && i < cpus.count; i++) {
        int fd = gp_perf_open(event, -1, cpus.items[i], -1);
        is_open = fd >= 0;
        if (is_open) {
            GP_PUSH(uncore->counters, (struct counter){.fd = fd,
                                                       .name = probe->name,
                                                       .socket = gp_socket_of_cpu(cpus.items[i]),
                                                       .bytes_per_count = probe->bytes_per_count});
        } else {
            struct gp_perf_refusal refusal = gp_perf_refusal(event, errno, true);
            gp_fail(error, "%s: %s", refusal.status, refusal.remedy);
        }
    }
    free(cpus.items);
    return is_open;
}

static void *open_uncore(struct gp_numa *numa, gp_probes probes, const char *absence,
                         struct gp_error *error) {
    struct uncore *uncore = gp_allocate(1, sizeof *uncore);
    uncore->numa = numa;
    bool is_open = probes.count || gp_fail(error, "%s: %s", GP_NOT_SUPPORTED, absence);
    for (size_t i = 0; is_open && i < probes.count; i++) {
        is_open = open_counters(uncore, &probes.items[i], error);
    }
    gp_probes_free(&probes);
    if (!is_open) {
        free_uncore(uncore);
        return NULL;
    }
    gp_sort(uncore->counters.items, uncore->counters.count, sizeof(struct counter),
            compare_counters);
    uncore->is_paused = true;
    set_paused(uncore, false);
    return uncore;
}

static void *open_bandwidth(struct gp_numa *numa, struct gp_error *error) {
    return open_uncore(numa, gp_bandwidth_probes(),
                       "the kernel shows no memory controller's counters; they need bare metal, "
                       "and the module intel_uncore or amd_uncore",
                       error);
}

static void *open_links(struct gp_numa *numa, struct gp_error *error) {
    return open_uncore(numa, gp_link_probes(),
                       "the kernel shows no UPI or QPI link's counters; they need bare metal with "
                       "several Intel sockets, and the module intel_uncore",
                       error);
}

const struct gp_numa_recorder gp_bandwidth_recorder = {
    .open = open_bandwidth, .look = look, .set_paused = set_paused, .close = close_uncore};
const struct gp_numa_recorder gp_links_recorder = {
    .open = open_links, .look = look, .set_paused = set_paused, .close = close_uncore};
