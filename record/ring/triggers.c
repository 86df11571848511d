// Tests each trigger against the rows that have ended, and against those that are still open.
#include "triggers.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "gpuperf/faults.h"
#include "gpuperf/text.h"
#include "trigger.h"

// A GPU's busy times, in order, joined wherever the gap is within the limit.
struct islands {
    int64_t device;
    GP_ARRAY(struct gp_period) periods;
};

struct watch {
    struct gp_trigger trigger;
    int64_t fired_ns; // Its latest moment. A row is seen both open and ended, and fires once.
    int64_t
        progress_ns; // For a stall: the latest end, or GP_NULL if it is not waiting for another.
    GP_ARRAY(struct islands) devices;
};

struct gp_triggers {
    struct gp_history *history;
    gp_alarm *alarm;
    void *context;
    GP_ARRAY(struct watch) watches;
    struct gp_map faulted; // Processes, each of which goes on returning its error.
    int64_t settled_ns;
};

struct gp_triggers *gp_triggers_create(const struct gp_ring_options *options,
                                       struct gp_history *history, gp_alarm *alarm, void *context) {
    struct gp_triggers *triggers = gp_allocate(1, sizeof *triggers);
    *triggers = (struct gp_triggers){.history = history, .alarm = alarm, .context = context};
    for (size_t i = 0; i < options->triggers.count; i++) {
        struct watch watch = {.fired_ns = GP_NULL, .progress_ns = GP_NULL};
        if (gp_parse_trigger(options->triggers.items[i], &watch.trigger, &(struct gp_error){0})) {
            GP_PUSH(triggers->watches, watch);
        }
    }
    return triggers;
}

void gp_triggers_free(struct gp_triggers *triggers) {
    for (size_t i = 0; i < triggers->watches.count; i++) {
        struct watch *watch = &triggers->watches.items[i];
        for (size_t device = 0; device < watch->devices.count; device++) {
            free(watch->devices.items[device].periods.items);
        }
        free(watch->devices.items);
        free(watch->trigger.glob);
    }
    free(triggers->watches.items);
    gp_map_free(&triggers->faulted);
    free(triggers);
}

int64_t gp_triggers_reach_ns(const struct gp_triggers *triggers) {
    int64_t reach_ns = 0;
    for (size_t i = 0; i < triggers->watches.count; i++) {
        reach_ns = GP_MAX(reach_ns, triggers->watches.items[i].trigger.limit_ns);
    }
    return reach_ns;
}

static int64_t field_of(const struct gp_triggers *triggers, enum gp_kind kind, int64_t id,
                        int field) {
    const struct gp_entry *entry = gp_catalogue_entry(triggers->history->catalogue, kind, id);
    return entry ? entry->content[field] : GP_NULL;
}

static const char *text_of(const struct gp_triggers *triggers, int64_t id) {
    const struct gp_entry *entry = gp_catalogue_entry(triggers->history->catalogue, GP_STRING, id);
    return entry ? (const char *)entry->content : "";
}

__attribute__((format(printf, 3, 4))) static bool
sound(const struct gp_triggers *triggers, struct gp_incident incident, const char *format, ...) {
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    incident.reason = reason;
    return triggers->alarm(triggers->context, &incident);
}

static struct gp_incident incident_of(const struct watch *watch, struct gp_period period,
                                      bool goes_on) {
    return (struct gp_incident){GP_DUMP_TRIGGER, period, period.start_ns + watch->trigger.limit_ns,
                                NULL, goes_on};
}

static struct gp_incident accident(enum gp_dump_cause cause, struct gp_period period) {
    return (struct gp_incident){.cause = cause, .period = period, .moment_ns = period.end_ns};
}

// The row's name, if the trigger is about rows of that name.
static const char *matching_name(const struct gp_triggers *triggers, const struct watch *watch,
                                 const int64_t *row) {
    const char *name =
        text_of(triggers, row[gp_field_with_role(watch->trigger.kind, GP_ROLE_NAME)]);
    return !watch->trigger.glob || fnmatch(watch->trigger.glob, name, 0) == 0 ? name : NULL;
}

static void test_row(struct gp_triggers *triggers, struct watch *watch, const int64_t *row,
                     struct gp_period period, bool is_open) {
    const struct gp_trigger *trigger = &watch->trigger;
    struct gp_incident incident = incident_of(watch, period, is_open);
    bool is_instant = trigger->test == GP_TEST_OCCURS;
    bool is_news =
        (is_instant || period.end_ns > incident.moment_ns) && incident.moment_ns > watch->fired_ns;
    const char *name = is_news ? matching_name(triggers, watch, row) : NULL;
    if (!name) {
        return;
    }
    bool has_ended =
        !is_open && !(trigger->kind == GP_RANGE && row[GP_FIELD(range, unfinished)] == 1);
    if (is_instant ? sound(triggers, incident, "mark '%.120s' was set", name)
                   : sound(triggers, incident, "%s '%.120s' %s %s", trigger->word, name,
                           has_ended ? "took" : "had not ended after",
                           gp_show_duration(period.end_ns - period.start_ns).text)) {
        watch->fired_ns = incident.moment_ns;
    }
}

static struct islands *islands_of(struct watch *watch, int64_t device) {
    for (size_t i = 0; i < watch->devices.count; i++) {
        if (watch->devices.items[i].device == device) {
            return &watch->devices.items[i];
        }
    }
    GP_PUSH(watch->devices, (struct islands){.device = device});
    return &watch->devices.items[watch->devices.count - 1];
}

static void add_busy_time(struct islands *islands, struct gp_period busy, int64_t limit_ns) {
    struct gp_period *periods = GP_RESERVE(islands->periods, islands->periods.count + 1);
    size_t end = islands->periods.count;
    while (end > 0 && periods[end - 1].start_ns - limit_ns > busy.end_ns) {
        end--;
    }
    size_t first = end;
    while (first > 0 && periods[first - 1].end_ns + limit_ns >= busy.start_ns) {
        first--;
        busy.start_ns = GP_MIN(busy.start_ns, periods[first].start_ns);
        busy.end_ns = GP_MAX(busy.end_ns, periods[first].end_ns);
    }
    size_t later = islands->periods.count - end;
    memmove(periods + first + 1, periods + end, later * sizeof *periods);
    periods[first] = busy;
    islands->periods.count = first + 1 + later;
}

static void hear_row(struct gp_triggers *triggers, struct watch *watch,
                     const struct gp_timed_rows *rows, size_t position) {
    const int64_t *row = gp_row_at(rows, position);
    struct gp_period period = gp_period_at(rows, position);
    if (watch->trigger.test == GP_TEST_GAP) {
        int64_t device =
            field_of(triggers, GP_STREAM, row[GP_FIELD(kernel, stream)], GP_FIELD(stream, device));
        add_busy_time(islands_of(watch, device), period, watch->trigger.limit_ns);
    } else if (watch->trigger.test != GP_TEST_STALL) {
        test_row(triggers, watch, row, period, false);
    } else if (period.end_ns > watch->progress_ns &&
               (!watch->trigger.glob || matching_name(triggers, watch, row))) {
        watch->progress_ns = period.end_ns;
    }
}

static bool is_about(const struct gp_trigger *trigger, enum gp_kind kind) {
    bool is_about_any_work =
        trigger->test == GP_TEST_GAP || (trigger->test == GP_TEST_STALL && !trigger->glob);
    return is_about_any_work ? gp_is_launched(kind) && kind != GP_CALLBACK : kind == trigger->kind;
}

static void look_for_faults(struct gp_triggers *triggers, const struct gp_timed_rows *calls) {
    for (size_t i = 0; i < calls->count; i++) {
        const struct gp_api_row *call = (const struct gp_api_row *)gp_row_at(calls, i);
        const char *fault = call->result > 0 ? gp_fault_name(call->result) : NULL;
        if (fault && !(*gp_map_at(&triggers->faulted, calls->process, 0))++) {
            struct gp_period period = gp_period_at(calls, i);
            sound(triggers, accident(GP_DUMP_FAULT, period), "%s returned %s in process %d",
                  text_of(triggers, call->name), fault,
                  (int)field_of(triggers, GP_PROCESS, calls->process, GP_FIELD(process, pid)));
        }
    }
}

static void look_for_crashes(struct gp_triggers *triggers, const struct gp_timed_rows *notices) {
    for (size_t i = 0; i < notices->count; i++) {
        const struct gp_notice_row *notice = (const struct gp_notice_row *)gp_row_at(notices, i);
        if (strcmp(text_of(triggers, notice->topic), "abrupt-end") == 0) {
            struct gp_period period = gp_period_at(notices, i);
            sound(triggers, accident(GP_DUMP_CRASH, period), "process %d ended abruptly",
                  (int)field_of(triggers, GP_PROCESS, notice->process, GP_FIELD(process, pid)));
        }
    }
}

void gp_triggers_hear(struct gp_triggers *triggers, const struct gp_timed_rows *rows) {
    if (rows->kind == GP_API) {
        look_for_faults(triggers, rows);
    } else if (rows->kind == GP_NOTICE) {
        look_for_crashes(triggers, rows);
    }
    for (size_t w = 0; w < triggers->watches.count; w++) {
        struct watch *watch = &triggers->watches.items[w];
        size_t count = is_about(&watch->trigger, rows->kind) ? rows->count : 0;
        for (size_t i = 0; i < count; i++) {
            const int64_t *row = gp_row_at(rows, i);
            if (row[rows->start_field] != GP_NULL &&
                (rows->duration_field < 0 || row[rows->duration_field] != GP_NULL)) {
                hear_row(triggers, watch, rows, i);
            }
        }
    }
}

static void check_gaps(struct gp_triggers *triggers, struct watch *watch, struct islands *islands) {
    struct gp_period *periods = islands->periods.items;
    size_t passed = 0;
    for (; passed + 1 < islands->periods.count &&
           periods[passed + 1].start_ns <= triggers->settled_ns;
         passed++) {
        struct gp_period gap = {periods[passed].end_ns, periods[passed + 1].start_ns};
        if (gp_history_recorded_since_ns(triggers->history, gap.end_ns) <= gap.start_ns) {
            sound(triggers, incident_of(watch, gap, false), "GPU %s was idle for %s",
                  gp_show_count(
                      field_of(triggers, GP_DEVICE, islands->device, GP_FIELD(device, ordinal)))
                      .text,
                  gp_show_duration(gap.end_ns - gap.start_ns).text);
        }
    }
    islands->periods.count -= passed;
    memmove(periods, periods + passed, islands->periods.count * sizeof *periods);
}

static void check_progress(struct gp_triggers *triggers, struct watch *watch) {
    int64_t since_ns = GP_MAX(
        watch->progress_ns, gp_history_recorded_since_ns(triggers->history, triggers->settled_ns));
    struct gp_period quiet = {since_ns, triggers->settled_ns};
    if (watch->progress_ns == GP_NULL || !triggers->history->targets->live.count ||
        since_ns >= quiet.end_ns - watch->trigger.limit_ns) {
        return;
    }
    struct gp_incident incident = incident_of(watch, quiet, true);
    struct gp_shown time = gp_show_duration(quiet.end_ns - quiet.start_ns);
    const char *glob = watch->trigger.glob;
    if (glob ? sound(triggers, incident, "no range '%.120s' had ended for %s", glob, time.text)
             : sound(triggers, incident, "no GPU work had finished for %s", time.text)) {
        watch->progress_ns = GP_NULL;
    }
}

static void test_open_row(void *context, enum gp_kind kind, int64_t process, const void *row) {
    (void)process;
    struct gp_triggers *triggers = context;
    int64_t start_ns = ((const int64_t *)row)[gp_field_with_role(kind, GP_ROLE_START)];
    for (size_t i = 0; start_ns != GP_NULL && i < triggers->watches.count; i++) {
        struct watch *watch = &triggers->watches.items[i];
        if (watch->trigger.test == GP_TEST_LASTS && watch->trigger.kind == kind) {
            test_row(triggers, watch, row, (struct gp_period){start_ns, triggers->settled_ns},
                     true);
        }
    }
}

void gp_triggers_check(struct gp_triggers *triggers, int64_t settled_ns) {
    triggers->settled_ns = settled_ns;
    if (triggers->watches.count) {
        gp_targets_visit_open(triggers->history->targets, settled_ns, test_open_row, triggers);
    }
    for (size_t i = 0; i < triggers->watches.count; i++) {
        struct watch *watch = &triggers->watches.items[i];
        for (size_t device = 0; device < watch->devices.count; device++) {
            check_gaps(triggers, watch, &watch->devices.items[device]);
        }
        if (watch->trigger.test == GP_TEST_STALL) {
            check_progress(triggers, watch);
        }
    }
}
