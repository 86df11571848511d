// The events of -e, and their counts as a report's figures.
//
// A report by range or domain sums the counts that were taken for ranges; any other, those of whole
// threads and CPUs. Either is scaled by time enabled over time running, as perf stat does.
#ifndef GPUPERF_REPORT_HOST_EVENTS_H
#define GPUPERF_REPORT_HOST_EVENTS_H

#include "group/measures.h"
#include "group/metrics.h"

#define GP_MOST_EVENT_COLUMNS 32
#define GP_MOST_EVENT_METRICS (2 * GP_MOST_EVENT_COLUMNS + 2)

_Static_assert(GP_MOST_OWN_METRICS + GP_MOST_EVENT_METRICS <= GP_MOST_METRICS,
               "all must have room");

struct gp_events {
    size_t count;
    const struct gp_perf_event_row *rows[GP_MOST_EVENT_COLUMNS]; // One for each name.
    int instructions; // The positions of the two that give the IPC, or -1.
    int cycles;
    // For each event its count, then its counted share; then IPC and FLOP/s. Ends as gp_metrics
    // does.
    struct gp_metric metrics[GP_MOST_EVENT_METRICS + 1];
};

// NULL if the trace has none. They last as long as the selection.
const struct gp_events *gp_events_of(const struct gp_selection *selection);
// Whether every key is one that counts have.
bool gp_suits_events(const struct gp_plan *plan);
// How many sums a group needs for them.
size_t gp_event_sum_count(const struct gp_events *events);

// The rows of a chunk of counts or ranges that the plan's figures come from.
struct gp_rows gp_rows_for_events(const struct gp_plan *plan, struct gp_view *view, uint16_t *kept);
void gp_tally_events(const struct gp_tally *tally);

// What the figures cannot say: in text as notes, in JSON as a member `events`.
void gp_describe_events(struct gp_page *page, const struct gp_selection *selection,
                        const struct gp_plan *plan);

// Each is NAN if it is not known.
double gp_event_count(const struct gp_subject *subject, size_t event);
double gp_event_counted_percent(const struct gp_subject *subject, size_t event);
double gp_event_ipc(const struct gp_subject *subject);

#endif
