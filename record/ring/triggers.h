// Watches the rows as they are written for what should cause a dump: a trigger, a GPU fault or a
// crash.
#ifndef GPUPERF_RECORD_RING_TRIGGERS_H
#define GPUPERF_RECORD_RING_TRIGGERS_H

#include "gpuperf/ring.h"
#include "history.h"

enum gp_dump_cause {
    GP_DUMP_ASKED,
    GP_DUMP_TRIGGER,
    GP_DUMP_CRASH,
    GP_DUMP_FAULT,
    GP_DUMP_CAUSE_COUNT,
};

struct gp_incident {
    enum gp_dump_cause cause;
    struct gp_period period; // As far as it is known.
    int64_t moment_ns;       // When it became one, as by passing its limit.
    const char *reason;
    bool goes_on;
};

// Returns false to be told again later, of an incident that goes on.
typedef bool gp_alarm(void *context, const struct gp_incident *incident);

struct gp_triggers;

// The options' triggers have passed gp_check_trigger.
struct gp_triggers *gp_triggers_create(const struct gp_ring_options *options,
                                       struct gp_history *history, gp_alarm *alarm, void *context);
void gp_triggers_free(struct gp_triggers *triggers);
// How long before its moment an incident can have begun.
int64_t gp_triggers_reach_ns(const struct gp_triggers *triggers);

void gp_triggers_hear(struct gp_triggers *triggers, const struct gp_timed_rows *rows);
// Looks for what has not happened, or not ended, given that every row up to then has been heard.
void gp_triggers_check(struct gp_triggers *triggers, int64_t settled_ns);

#endif
