// Shares out what was counted among threads, processes and the machine, each part once.
#include "counts.h"

// By then a thread has reported for every CPU, and the lineage knows it.
#define REPORT_DELAY_NS (100 * GP_MILLISECOND)

static void write_count(struct gp_counters *counters, size_t event, int64_t process, int64_t thread,
                        struct gp_reading reading, int64_t start_ns, int64_t end_ns) {
    if (counters->has_paused && !reading.enabled_ns) {
        return; // The thread may have run, but in no window.
    }
    gp_write(counters->host->journal->writer, process,
             &GP_ROW(perf_count, .start = start_ns, .duration = GP_MAX(end_ns - start_ns, 0),
                     .name = counters->names[event], .thread = thread, .value = reading.value,
                     .enabled = reading.enabled_ns, .running = reading.running_ns));
}

static struct gp_reading *unwritten_of(struct gp_counters *counters, size_t root, size_t event) {
    return &counters->unwritten[root * counters->events.count + event];
}

// A meter can count more than the inherited event, if that had a counter for less of the time.
static struct gp_reading or_nothing(struct gp_reading rest) {
    bool is_sound = rest.value >= 0 && rest.enabled_ns >= 0 && rest.running_ns >= 0;
    return is_sound ? rest : (struct gp_reading){0};
}

static void write_own(struct gp_counters *counters, const struct gp_thread_report *report,
                      int64_t start_ns) {
    struct gp_journal *journal = counters->host->journal;
    int64_t process = gp_roster_process(journal, report->pid);
    write_count(counters, report->event, process, gp_roster_thread(journal, process, report->tid),
                report->reading, start_ns, report->time_ns);
}

static void write_metered(void *context, const struct gp_thread_report *part, size_t root,
                          int64_t since_ns) {
    struct gp_reading *unwritten = unwritten_of(context, root, part->event);
    *unwritten = gp_reading_less(*unwritten, part->reading);
    write_own(context, part, since_ns);
}

// Only a command's threads report, so there is one root.
static void write_report(struct gp_counters *counters, struct gp_thread_report report) {
    struct gp_reading metered = gp_meters_settle(&counters->meters, report.tid, report.event);
    struct gp_reading *unwritten = unwritten_of(counters, 0, report.event);
    *unwritten = gp_reading_plus(*unwritten, metered);
    report.reading = or_nothing(gp_reading_less(report.reading, metered));
    write_own(counters, &report,
              gp_map_get(&counters->lineage.born_ns, report.tid, counters->start_ns));
}

static int compare_reports(const void *left, const void *right) {
    const struct gp_thread_report *a = left;
    const struct gp_thread_report *b = right;
    return a->tid != b->tid ? GP_COMPARE(a->tid, b->tid) : GP_COMPARE(a->event, b->event);
}

// Adds up each thread's reports from the CPUs, and writes those that have waited long enough.
static void write_reports(struct gp_counters *counters, int64_t until_ns) {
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
        } else {
            write_report(counters, report);
        }
    }
    reports->count = kept;
}

static void take_reports(struct gp_counters *counters) {
    for (size_t i = 0; i < counters->open.count; i++) {
        gp_counter_take_reports(&counters->open.items[i], &counters->reports);
    }
}

void gp_counts_write_ended(struct gp_counters *counters) {
    gp_lineage_drain(&counters->lineage);
    take_reports(counters);
    write_reports(counters, counters->host->journal->now_ns - REPORT_DELAY_NS);
}

static void read_cpus(struct gp_counters *counters) {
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

static struct gp_reading *unwritten_by(struct gp_counters *counters,
                                       const struct gp_counter *counter) {
    return unwritten_of(counters, gp_map_get(&counters->lineage.positions, counter->tid, 0),
                        counter->event);
}

// Of the root and its descendants together.
static int64_t process_of_family(struct gp_counters *counters, const struct gp_root *root) {
    return counters->lineage.is_doubtful || root->has_forked
               ? gp_roster_machine(counters->host->journal)
               : gp_roster_process(counters->host->journal, root->pid);
}

static void take_inherited(struct gp_counters *counters, struct gp_counter *counter) {
    struct gp_reading rest;
    if (counter->tid > 0 && gp_counter_take_rest(counter, &counters->reports, &rest)) {
        struct gp_reading *unwritten = unwritten_by(counters, counter);
        *unwritten = gp_reading_plus(*unwritten, rest);
    }
}

static void write_unmetered(struct gp_counters *counters, const struct gp_counter *counter,
                            int64_t since_ns) {
    const struct gp_root *root = gp_lineage_root(&counters->lineage, counter->tid);
    struct gp_reading *unwritten = unwritten_by(counters, counter);
    if (counter->tid > 0 && root->descendant_count && or_nothing(*unwritten).value) {
        write_count(counters, counter->event, process_of_family(counters, root), GP_NULL,
                    *unwritten, since_ns, counters->cpus_read_ns);
        *unwritten = (struct gp_reading){0};
    }
}

// With -p no thread reports, so what those too brief for a meter counted is in the inherited event
// alone. That is read before the meters, so as never to hold what they have yet to hand out.
void gp_counts_write_running(struct gp_counters *counters) {
    int64_t since_ns = counters->cpus_read_ns;
    size_t count =
        counters->is_metered && !counters->host->scope.command ? counters->open.count : 0;
    for (size_t i = 0; i < count; i++) {
        take_inherited(counters, &counters->open.items[i]);
    }
    gp_meters_read(&counters->meters, write_metered, counters);
    read_cpus(counters);
    for (size_t i = 0; i < count; i++) {
        write_unmetered(counters, &counters->open.items[i], since_ns);
    }
}

// What no report accounts for is the first thread's own, if all its descendants have reported.
// Returns how many counters, from `first` on, are of one event and thread.
static size_t write_rest(struct gp_counters *counters, size_t first) {
    struct gp_journal *journal = counters->host->journal;
    struct gp_counter *parts = &counters->open.items[first];
    const struct gp_root *root = gp_lineage_root(&counters->lineage, parts->tid);
    bool is_own = !counters->lineage.is_doubtful;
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
    sum = or_nothing(gp_reading_plus(*unwritten_by(counters, parts), sum));
    if (is_read && (is_own || sum.enabled_ns)) {
        int64_t process =
            is_own ? gp_roster_process(journal, root->pid) : process_of_family(counters, root);
        write_count(counters, parts->event, process,
                    is_own ? gp_roster_thread(journal, process, parts->tid) : GP_NULL, sum,
                    counters->start_ns, is_own && root->end_ns ? root->end_ns : journal->now_ns);
    }
    return count;
}

void gp_counts_write_rest(struct gp_counters *counters) {
    take_reports(counters);
    write_reports(counters, INT64_MAX);
    for (size_t i = 0; i < counters->open.count;) {
        i += counters->open.items[i].tid > 0 ? write_rest(counters, i) : 1;
    }
    write_reports(counters, INT64_MAX);
}
