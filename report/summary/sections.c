// What a trace holds, where it came from, how it ended and what it lacks.
#include "sections.h"

#include <time.h>

#include "gpuperf/clock.h"

static void print_kind_counts(struct gp_page *page, const struct gp_survey *survey) {
    struct gp_table_column columns[GP_KIND_COUNT];
    int64_t counts[GP_KIND_COUNT];
    size_t count = 0;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        if (gp_is_event(kind) || survey->counts[kind]) {
            const char *name = gp_kinds[kind].name;
            counts[count] = survey->counts[kind];
            columns[count++] = (struct gp_table_column){name, name, .type = GP_CELL_COUNT};
        }
    }
    // `counts` holds just the five kinds of event, so that its sum is what every figure calls
    // events.
    size_t events = 0;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        events += gp_is_event(kind);
    }
    struct gp_table table = gp_table_begin(page, "counts", "Events", columns, events, GP_FACTS);
    for (size_t i = 0; i < events; i++) {
        gp_cell_number(&table, counts[i]);
    }
    gp_table_end(&table);
    table = gp_table_begin(page, "other_counts", "Other records", columns + events, count - events,
                           GP_FACTS);
    for (size_t i = events; i < count; i++) {
        gp_cell_number(&table, counts[i]);
    }
    gp_table_end(&table);
}

void gp_print_counts(struct gp_page *page, const struct gp_survey *survey,
                     const struct gp_health *health) {
    static const struct gp_table_column columns[] = {
        {"complete", "complete", .type = GP_CELL_FLAG},
        {"duration_ns", "duration", .type = GP_CELL_DURATION},
        {"lost", "lost", .type = GP_CELL_COUNT},
        {"lost_uncounted", "more, uncounted", .type = GP_CELL_FLAG},
        {"untimed", "untimed", .type = GP_CELL_COUNT},
        {"uncorrelated", "uncorrelated", .type = GP_CELL_COUNT},
        {"skewed", "before its launch", .type = GP_CELL_COUNT},
        {"worst_skew_ns", "by at most", .type = GP_CELL_DURATION},
        {"open_ranges", "ranges left open", .type = GP_CELL_COUNT},
    };
    bool has_uncounted = false;
    for (size_t i = 0; i < health->losses.count; i++) {
        has_uncounted |= health->losses.items[i].has_uncounted;
    }
    int64_t nothing = gp_page_is_text(page) ? GP_NULL : 0;
    struct gp_table table = GP_BEGIN_TABLE(page, NULL, "Trace", columns, GP_FACTS);
    gp_cell_number(&table, health->is_complete);
    gp_cell_time(&table, survey->trace, gp_trace_end_ns(survey->trace));
    gp_cell_number(&table, health->lost);
    gp_cell_number(&table, has_uncounted ? true : nothing);
    gp_cell_number(&table, survey->untimed);
    gp_cell_number(&table, survey->uncorrelated);
    gp_cell_number(&table, survey->skewed);
    gp_cell_number(&table, survey->skewed ? survey->worst_skew_ns : GP_NULL);
    gp_cell_number(&table, survey->open_ranges ? survey->open_ranges : nothing);
    gp_table_end(&table);
    print_kind_counts(page, survey);
}

static void add_date(struct gp_table *table, int64_t wall_clock_ns) {
    time_t seconds = wall_clock_ns / GP_SECOND;
    struct tm parts;
    char date[32];
    bool is_known = wall_clock_ns != GP_NULL && gmtime_r(&seconds, &parts) &&
                    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);
    gp_cell_text(table, is_known ? date : NULL);
}

void gp_print_recordings(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"command", "command", .type = GP_CELL_TEXT},
        {"tool", "measured by", .type = GP_CELL_TEXT},
        {"host", "host", .type = GP_CELL_TEXT},
        {"date", "began", .type = GP_CELL_TEXT},
        {"start_ns", NULL, .type = GP_CELL_TIME},
        {"end_ns", "ended at", .type = GP_CELL_TIME},
        {"ending", "ending", .type = GP_CELL_TEXT, .absent = "not recorded"},
        {"exit_code", "exit code", .type = GP_CELL_NUMBER},
        {"signal", "signal", .type = GP_CELL_NUMBER},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "recordings", "Recording", columns, GP_RECORDS);
    for (size_t i = 0; i < gp_limited(page, gp_trace_count(trace, GP_RECORDING)); i++) {
        const struct gp_recording_row *recording = GP_GET(trace, recording, i);
        gp_cell_string(&table, trace, recording->command);
        gp_cell_string(&table, trace, recording->tool);
        gp_cell_string(&table, trace, recording->host);
        add_date(&table, recording->wall_clock);
        gp_cell_time(&table, trace, recording->start);
        gp_cell_time(&table, trace, recording->end);
        gp_cell_string(&table, trace, recording->ending);
        gp_cell_number(&table, recording->exit_code);
        gp_cell_number(&table, recording->signal);
    }
    gp_table_end(&table);
}

void gp_print_processes(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"pid", "pid", .type = GP_CELL_NUMBER},
        {"parent_pid", "parent", .type = GP_CELL_NUMBER, .sacrifice = 3},
        {"rank", "rank", .type = GP_CELL_NUMBER},
        {"name", "name", .type = GP_CELL_TEXT},
        {"start_ns", "first seen", .type = GP_CELL_TIME, .sacrifice = 2},
        {"end_ns", "last seen", .type = GP_CELL_TIME},
        {"ending", "ending", .type = GP_CELL_TEXT},
        {"command", "command", .type = GP_CELL_TEXT, .sacrifice = 1},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "processes", "Processes", columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < gp_limited(page, gp_trace_count(trace, GP_PROCESS)); i++) {
        const struct gp_process_row *process = GP_GET(trace, process, i);
        gp_cell_number(&table, process->pid);
        gp_cell_number(&table, process->parent_pid);
        gp_cell_number(&table, process->rank);
        gp_cell_string(&table, trace, process->name);
        gp_cell_time(&table, trace, process->start);
        gp_cell_time(&table, trace, process->end);
        gp_cell_string(&table, trace, process->ending);
        gp_cell_string(&table, trace, process->command);
    }
    gp_table_end(&table);
}

void gp_print_losses(struct gp_page *page, const struct gp_trace *trace,
                     const struct gp_health *health) {
    static const struct gp_table_column columns[] = {
        {"count", "records", .type = GP_CELL_COUNT},
        {"uncounted", "and more", .type = GP_CELL_FLAG},
        {"cause", "cause", .type = GP_CELL_PROSE},
    };
    struct gp_table table =
        GP_BEGIN_TABLE(page, "losses", "Lost while recording", columns, GP_ROWS);
    for (size_t i = 0; i < health->losses.count; i++) {
        const struct gp_loss_total *loss = &health->losses.items[i];
        gp_cell_number(&table, loss->count ? loss->count : GP_NULL);
        gp_cell_number(&table, loss->has_uncounted);
        gp_cell_string(&table, trace, loss->cause);
    }
    gp_table_end(&table);
}

void gp_print_notices(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"time_ns", "at", .type = GP_CELL_TIME},
        {"pid", "pid", .type = GP_CELL_NUMBER},
        {"topic", "topic", .type = GP_CELL_TEXT, .sacrifice = 1},
        {"partial", "lost work", .type = GP_CELL_FLAG},
        {"message", "message", .type = GP_CELL_PROSE},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "notices", "Notices", columns, GP_SPARSE_ROWS);
    for (size_t i = 0; i < gp_limited(page, gp_trace_count(trace, GP_NOTICE)); i++) {
        const struct gp_notice_row *notice = GP_GET(trace, notice, i);
        gp_cell_time(&table, trace, notice->start);
        gp_cell_number(&table, GP_GET(trace, process, notice->process)->pid);
        gp_cell_string(&table, trace, notice->topic);
        gp_cell_number(&table, notice->partial == 1);
        gp_cell_string(&table, trace, notice->message);
    }
    gp_table_end(&table);
}
