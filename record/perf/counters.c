// Opens the events of -e over the scope, and turns them on and off.
#include "counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "counts.h"
#include "taps.h"

#define READ_PERIOD_NS (250 * GP_MILLISECOND)

// Where one counter of an event goes, and the group that it joins there.
struct place {
    pid_t tid;
    int cpu;
    int leader_fd;
};

typedef GP_ARRAY(struct place) place_list;

// A running process has too many threads to give each an event on every CPU.
static place_list places_for(const struct gp_counters *counters,
                             const struct gp_perf_event *leader) {
    const struct gp_scope *scope = &counters->host->scope;
    bool is_of_cpus = scope->is_system_wide || gp_pmu_has(leader->pmu, "cpumask");
    place_list places = {0};
    gp_cpus cpus = gp_pmu_cpus(leader->pmu);
    for (size_t i = 0; (is_of_cpus || scope->command) && i < cpus.count; i++) {
        GP_PUSH(places, (struct place){is_of_cpus ? -1 : scope->command, cpus.items[i], -1});
    }
    for (size_t i = 0; !is_of_cpus && !scope->command && i < counters->roots.count; i++) {
        GP_PUSH(places, (struct place){counters->roots.items[i], -1, -1});
    }
    free(cpus.items);
    return places;
}

// Opens it everywhere or nowhere, but for threads that have ended. Returns 0 or an errno.
static int open_event(struct gp_counters *counters, size_t position, place_list *places) {
    struct gp_perf_event *event = &counters->events.items[position];
    size_t first = counters->open.count;
    int cause = ESRCH;
    for (size_t i = 0; i < places->count && (!cause || cause == ESRCH); i++) {
        struct place *place = &places->items[i];
        event->attr.disabled = place->leader_fd < 0;
        event->attr.enable_on_exec =
            place->tid == counters->host->scope.command && !counters->host->is_paused;
        struct gp_counter counter;
        cause =
            gp_counter_open(&counter, event, place->tid, place->cpu, place->leader_fd) ? 0 : errno;
        if (!cause) {
            counter.event = position;
            GP_PUSH(counters->open, counter);
            place->leader_fd = place->leader_fd < 0 ? counter.fd : place->leader_fd;
        }
    }
    cause = cause == ESRCH && counters->open.count > first ? 0 : cause;
    for (; cause && counters->open.count > first; counters->open.count--) {
        struct gp_counter *counter = &counters->open.items[counters->open.count - 1];
        for (size_t i = 0; i < places->count; i++) {
            places->items[i].leader_fd =
                places->items[i].leader_fd == counter->fd ? -1 : places->items[i].leader_fd;
        }
        gp_counter_close(counter);
    }
    return cause;
}

static const char *meaning_of(const struct gp_perf_event *event) {
    if (event->attr.exclude_user) {
        return NULL; // It would be paired with an event that counts other code.
    }
    uint64_t generic =
        event->attr.type == PERF_TYPE_HARDWARE ? (uint32_t)event->attr.config : UINT32_MAX;
    if (generic == PERF_COUNT_HW_CPU_CYCLES || strstr(event->name, "/cpu-cycles/")) {
        return GP_MEANS_CYCLES;
    }
    bool is_instructions =
        generic == PERF_COUNT_HW_INSTRUCTIONS || strstr(event->name, "/instructions/");
    return is_instructions ? GP_MEANS_INSTRUCTIONS : NULL;
}

static void describe(struct gp_counters *counters, size_t position, const char *status) {
    const struct gp_perf_event *event = &counters->events.items[position];
    struct gp_journal *journal = counters->host->journal;
    struct gp_writer *writer = journal->writer;
    bool is_of_one_core =
        strcmp(event->pmu, "cpu_core") == 0 || strcmp(event->pmu, "cpu_atom") == 0;
    // The clocks run on in the kernel, whatever is excluded.
    bool is_clock = event->attr.type == PERF_TYPE_SOFTWARE && *event->unit;
    struct gp_perf_event_row row = GP_ROW(perf_event, .recording = journal->recording);
    row.name = counters->names[position] = gp_writer_text(writer, event->name);
    row.status = gp_writer_text(writer, status);
    row.unit = gp_writer_text(writer, *event->unit ? event->unit : NULL);
    row.scale = event->scale == 1 ? GP_NULL : gp_from_real(event->scale);
    row.meaning = gp_writer_text(writer, meaning_of(event));
    row.user_only = event->attr.exclude_kernel && !is_clock;
    row.core = gp_writer_text(writer, is_of_one_core ? event->pmu : NULL);
    gp_note(writer, &row);
}

static void open_events(struct gp_counters *counters) {
    place_list places = {0};
    for (size_t i = 0; i < counters->events.count; i++) {
        const struct gp_perf_event *event = &counters->events.items[i];
        if (!event->is_member) {
            free(places.items);
            places = places_for(counters, event);
        }
        int cause = open_event(counters, i, &places);
        struct gp_perf_refusal refusal = {0};
        if (cause) {
            refusal = gp_perf_refusal(event, cause, places.count && places.items[0].tid < 0);
            gp_note_refusal(counters->host->journal, event->name, &refusal);
        }
        describe(counters, i, refusal.status);
        if (counters->is_metered) {
            counters->is_metered[i] = !cause && places.items[0].tid > 0;
        }
    }
    free(places.items);
}

static void enable(const struct gp_counter *counter, bool is_enabled) {
    if (counter->attr.disabled) { // It leads its group.
        ioctl(counter->fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

// At a switch the kernel lets a task and its clone trade events, and then trades their counts back
// pair by pair. That goes wrong where their lists are in different orders, as for a task that
// events were opened on. From Linux 6.12 an inherited event whose samples read counters stops all
// trading; before that, an event that is not inherited stops it for the first task.
static int open_anchor(pid_t command) {
    struct gp_perf_event plain = {
        .attr = {PERF_TYPE_SOFTWARE, sizeof plain.attr, .config = PERF_COUNT_SW_DUMMY}};
    struct gp_perf_event reading = plain;
    reading.attr.inherit = true;
    reading.attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ;
    int fd = gp_perf_open(&reading, command, -1, -1);
    return fd >= 0 ? fd : gp_perf_open(&plain, command, -1, -1);
}

// Meters take hardware counters too, so they are only for where the reports of ending threads come
// too late, or not at all.
static bool needs_meters(const struct gp_record_options *options) {
    return !options->host.is_system_wide && !options->host.wants_only_totals &&
           (options->host.pids[0] || !options->output || gp_is_given(options->ring.ring) ||
            gp_is_given(options->ring.rotate));
}

static void follow_threads(struct gp_counters *counters) {
    if (counters->is_metered) {
        gp_meters_follow(&counters->meters, &counters->lineage, counters->host->journal->now_ns);
    }
}

static void *open_counters(struct gp_host *host) {
    if (!*host->options->host.events) {
        return NULL;
    }
    struct gp_counters *counters = gp_allocate(1, sizeof *counters);
    counters->host = host;
    gp_perf_parse(host->options->host.events, &counters->events, &(struct gp_error){0});
    counters->names = gp_allocate(counters->events.count + 1, sizeof *counters->names);
    if (!host->scope.is_system_wide) {
        counters->roots = gp_threads_to_watch(&host->scope);
        gp_lineage_open(&counters->lineage, host, &counters->roots);
    }
    size_t event_count = counters->events.count;
    counters->unwritten =
        gp_allocate(counters->roots.count * event_count + 1, sizeof *counters->unwritten);
    counters->is_metered =
        needs_meters(host->options) ? gp_allocate(event_count, sizeof(bool)) : NULL;
    counters->meters =
        (struct gp_meters){.events = &counters->events, .is_metered = counters->is_metered};
    counters->anchor_fd = host->scope.command ? open_anchor(host->scope.command) : -1;
    open_events(counters);
    for (size_t i = 0; i < counters->events.count; i++) {
        GP_PUSH(host->journal->event_names, counters->names[i]);
    }
    counters->start_ns = counters->cpus_read_ns = gp_now_ns();
    for (size_t i = 0; i < counters->open.count; i++) {
        struct gp_counter *counter = &counters->open.items[i];
        if (counter->ring.control) {
            gp_host_wake_on(host, counter->fd);
        }
        if (!counter->attr.enable_on_exec && !host->is_paused) {
            enable(counter, true);
        }
    }
    if (!host->scope.command && !host->is_paused) {
        follow_threads(counters);
    }
    return counters;
}

static void drain(void *state) {
    gp_counts_write_ended(state);
}

static void tick(void *state) {
    gp_counts_write_running(state);
    follow_threads(state);
}

// A meter is enabled only while the inherited event is, so that it counts a part of the same.
static void enable_all(struct gp_counters *counters, bool is_enabled) {
    gp_meters_enable(&counters->meters, false);
    for (size_t i = 0; i < counters->open.count; i++) {
        enable(&counters->open.items[i], is_enabled);
    }
    gp_meters_enable(&counters->meters, is_enabled);
    gp_counts_write_running(counters);
}

static void set_paused(void *state, bool is_paused) {
    ((struct gp_counters *)state)->has_paused = true;
    enable_all(state, !is_paused);
}

static void close_counters(void *state) {
    struct gp_counters *counters = state;
    enable_all(counters, false);
    gp_lineage_stop(&counters->lineage);
    gp_counts_write_rest(counters);
    for (size_t i = 0; i < counters->open.count; i++) {
        gp_counter_close(&counters->open.items[i]);
    }
    if (counters->anchor_fd >= 0) {
        close(counters->anchor_fd);
    }
    gp_meters_close(&counters->meters);
    gp_lineage_close(&counters->lineage);
    free(counters->unwritten);
    free(counters->is_metered);
    free(counters->reports.items);
    free(counters->open.items);
    free(counters->roots.items);
    free(counters->names);
    free(counters->events.items);
    free(counters);
}

const struct gp_source gp_counters_source = {open_counters,  drain,      tick,
                                             READ_PERIOD_NS, set_paused, close_counters};
