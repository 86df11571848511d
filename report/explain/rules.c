// The table of rules, and the changes to a timing that several of them make.
#include "rules.h"

#include "scan/names.h"

#define RULE_ADDRESS(name) &gp_rule_##name,
const struct gp_rule *const gp_rules[GP_RULE_COUNT] = {GP_RULES(RULE_ADDRESS)};

void gp_index_rule(unsigned rules_of_action[GP_NO_CALL + 1], int rule) {
    for (int action = 0; action <= GP_NO_CALL; action++) {
        rules_of_action[action] |= (gp_rules[rule]->actions >> action & 1) << rule;
    }
}

void gp_stop_waiting(struct gp_timing *timing) {
    timing->waiting = GP_DOES_NOT_WAIT;
    timing->call_ns = GP_MIN(timing->call_ns, GP_QUICK_CALL_NS);
    timing->queue_ns = GP_MIN(timing->queue_ns, 2 * GP_QUEUE_GAP_NS);
}

void gp_remove_call(struct gp_timing *timing) {
    timing->waiting = GP_DOES_NOT_WAIT;
    timing->call_ns = 0;
    timing->latency_ns = GP_MIN(timing->latency_ns, 0);
}

struct gp_shown gp_show_mean(int64_t total_ns, int64_t count) {
    return gp_show_duration(count ? total_ns / count : GP_NULL);
}

char *gp_short_name(const struct gp_trace *trace, int32_t text) {
    if (text == GP_NONE) {
        return gp_format("(no name)");
    }
    struct gp_name_parts parts = gp_split_name(gp_trace_text(trace, text));
    return gp_format("%.*s", (int)GP_MIN(parts.templates - parts.base, 80), parts.base);
}
