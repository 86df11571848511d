// Opens the events of -e over the scope, and writes what they count.
#include "counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "counter.h"
#include "lineage.h"
#include "taps.h"

// By then a thread has reported for every CPU, and the lineage knows it.
#define REPORT_DELAY_NS (100 * GP_MILLISECOND)

struct counters {
    struct gp_host *host;
    gp_perf_events events;
    int64_t *names; // Each event's text.
    gp_pids roots;
    GP_ARRAY(struct gp_counter) open;
    struct gp_lineage lineage;
    gp_thread_reports reports;
    int anchor_fd;
    bool has_paused;
    int64_t start_ns;
    int64_t cpus_read_ns;
};

// Where one counter of an event goes, and the group that it joins there.
struct place {
    pid_t tid;
    int cpu;
    int leader_fd;
};

typedef GP_ARRAY(struct place) place_list;

// A running process has too many threads to give each an event on every CPU.
static place_list places_for(const struct counters *counters, const struct gp_perf_event *leader) {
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
static int open_event(struct counters *counters, size_t position, place_list *places) {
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
    uint64_t generic =
        event->attr.type == PERF_TYPE_HARDWARE ? (uint32_t)event->attr.config : UINT32_MAX;
    if (generic == PERF_COUNT_HW_CPU_CYCLES || strstr(event->name, "/cpu-cycles/")) {
        return GP_MEANS_CYCLES;
    }
    bool is_instructions =
        generic == PERF_COUNT_HW_INSTRUCTIONS || strstr(event->name, "/instructions/");
    return is_instructions ? GP_MEANS_INSTRUCTIONS : NULL;
}

static void describe(struct counters *counters, size_t position, const char *status) {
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

static void open_events(struct counters *counters) {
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

static void *open_counters(struct gp_host *host) {
    if (!*host->options->host.events) {
        return NULL;
    }
    struct counters *counters = gp_allocate(1, sizeof *counters);
    counters->host = host;
    gp_perf_parse(host->options->host.events, &counters->events, &(struct gp_error){0});
    counters->names = gp_allocate(counters->events.count + 1, sizeof *counters->names);
    if (!host->scope.is_system_wide) {
        counters->roots = gp_threads_to_watch(&host->scope);
        gp_lineage_open(&counters->lineage, host, &counters->roots);
    }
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
    return counters;
}

static void write_count(struct counters *counters, size_t event, int64_t process, int64_t thread,
                        struct gp_reading reading, int64_t start_ns, int64_t end_ns) {
    if (counters->has_paused && !reading.enabled_ns) {
        return; // The thread may have run, but in no window.
    }
    gp_write(counters->host->journal->writer, process,
             &GP_ROW(perf_count, .start = start_ns, .duration = GP_MAX(end_ns - start_ns, 0),
                     .name = counters->names[event], .thread = thread, .value = reading.value,
                     .enabled = reading.enabled_ns, .running = reading.running_ns));
}

static int compare_reports(const void *left, const void *right) {
    const struct gp_thread_report *a = left;
    const struct gp_thread_report *b = right;
    return a->tid != b->tid ? GP_COMPARE(a->tid, b->tid) : GP_COMPARE(a->event, b->event);
}

// Adds up each thread's reports from the CPUs, and writes those that have waited long enough.
static void write_reports(struct counters *counters, int64_t until_ns) {
    struct gp_journal *journal = counters->host->journal;
    gp_thread_reports *reports = &counters->reports;
    gp_sort(reports->items, reports->count, sizeof *reports->items, compare_reports);
    size_t kept = 0;
    for (size_t i = 0; i < reports->count;) {
        struct gp_thread_report report = reports->items[i];
        while (++i < reports->count && compare_reports(&report, &reports->items[i]) == 0) {
            gp_reading_add(&report.reading, reports->items[i].reading);
        }
        if (report.time_ns > until_ns) {
            reports->items[kept++] = report;
            continue;
        }
        int64_t process = gp_roster_process(journal, report.pid);
        write_count(counters, report.event, process, gp_roster_thread(journal, process, report.tid),
                    report.reading,
                    gp_map_get(&counters->lineage.born_ns, report.tid, counters->start_ns),
                    report.time_ns);
    }
    reports->count = kept;
}

static void drain(void *state) {
    struct counters *counters = state;
    gp_lineage_drain(&counters->lineage);
    for (size_t i = 0; i < counters->open.count; i++) {
        gp_counter_take_reports(&counters->open.items[i], &counters->reports);
    }
    write_reports(counters, counters->host->journal->now_ns - REPORT_DELAY_NS);
}

static void read_cpus(void *state) {
    struct counters *counters = state;
    int64_t now_ns = gp_now_ns();
    for (size_t i = 0; i < counters->open.count; i++) {
        struct gp_counter *counter = &counters->open.items[i];
        struct gp_reading rest;
        if (counter->tid < 0 && gp_counter_take_rest(counter, &counters->reports, &rest) &&
            rest.enabled_ns) {
            write_count(counters, counter->event, gp_roster_machine(counters->host->journal),
                        GP_NULL, rest, counters->cpus_read_ns, now_ns);
        }
    }
    counters->cpus_read_ns = now_ns;
}

static void enable_all(struct counters *counters, bool is_enabled) {
    for (size_t i = 0; i < counters->open.count; i++) {
        enable(&counters->open.items[i], is_enabled);
    }
    read_cpus(counters);
}

static void set_paused(void *state, bool is_paused) {
    ((struct counters *)state)->has_paused = true;
    enable_all(state, !is_paused);
}

// What no report accounts for is the first thread's own, if all its descendants have reported.
// Returns how many counters, from `first` on, are of one event and thread.
static size_t write_rest(struct counters *counters, size_t first) {
    struct gp_journal *journal = counters->host->journal;
    struct gp_counter *parts = &counters->open.items[first];
    const struct gp_root *root = gp_lineage_root(&counters->lineage, parts->tid);
    bool is_known = !counters->lineage.is_doubtful;
    bool is_own = is_known;
    bool is_read = true;
    struct gp_reading sum = {0};
    size_t count = 0;
    for (; first + count < counters->open.count && parts[count].event == parts->event &&
           parts[count].tid == parts->tid;
         count++) {
        struct gp_reading rest = {0};
        is_read &= gp_counter_take_rest(&parts[count], &counters->reports, &rest);
        is_own &= parts[count].report_count == root->descendant_count;
        gp_reading_add(&sum, rest);
    }
    if (is_read) {
        int64_t process = is_own || (is_known && !root->has_forked)
                              ? gp_roster_process(journal, root->pid)
                              : gp_roster_machine(journal);
        write_count(counters, parts->event, process,
                    is_own ? gp_roster_thread(journal, process, parts->tid) : GP_NULL, sum,
                    counters->start_ns, is_own && root->end_ns ? root->end_ns : journal->now_ns);
    }
    return count;
}

static void close_counters(void *state) {
    struct counters *counters = state;
    enable_all(counters, false);
    gp_lineage_stop(&counters->lineage);
    for (size_t i = 0; i < counters->open.count;) {
        i += counters->open.items[i].tid > 0 ? write_rest(counters, i) : 1;
    }
    write_reports(counters, INT64_MAX);
    for (size_t i = 0; i < counters->open.count; i++) {
        gp_counter_close(&counters->open.items[i]);
    }
    if (counters->anchor_fd >= 0) {
        close(counters->anchor_fd);
    }
    gp_lineage_close(&counters->lineage);
    free(counters->reports.items);
    free(counters->open.items);
    free(counters->roots.items);
    free(counters->names);
    free(counters->events.items);
    free(counters);
}

const struct gp_source gp_counters_source = {open_counters, drain,      read_cpus,
                                             GP_SECOND,     set_paused, close_counters};
