// From tallies to ranked findings.
//
// Each suspect is first replayed alone. Those that save enough are then fixed one on top of
// another, and each is credited with what it adds, so savings never overlap. A replay knows nothing
// of kernels competing for the GPU, so every saving must also come out of time that was really
// unused.
#include "explanation.h"

#include "scan/arithmetic.h"
#include "walk.h"

#define MOST_SUSPECTS (GP_MOST_TIMELINES - GP_FIRST_FIXED_TIMELINE)
// Less than this is not worth anyone's trouble, however short the run.
#define LEAST_SAVING_NS (200 * GP_MICROSECOND)
// Places become one finding if together they save this much more than apart.
#define TOGETHER_FACTOR 1.3

typedef GP_ARRAY(struct gp_finding) suspect_list;

struct pools {
    int64_t ns[GP_POOL_COUNT];
};

// Devices work side by side, so the run can gain what the device with the most to gain can.
static struct pools pools_of(const struct gp_explanation *explanation) {
    struct pools pools = {0};
    for (size_t i = 0; i < explanation->account_count; i++) {
        const struct gp_split *split = &explanation->accounts[i].steady;
        int64_t ns[GP_POOL_COUNT] = {
            [GP_POOL_COMMUNICATION] = split->part_ns[GP_PART_COMMUNICATION],
            [GP_POOL_COPY] = split->part_ns[GP_PART_COPY],
            [GP_POOL_SPARE] = split->spare_ns,
            [GP_POOL_IDLE] = split->part_ns[GP_PART_IDLE] - split->idle_ns[GP_IDLE_UNKNOWN],
        };
        for (int pool = 0; pool < GP_POOL_COUNT; pool++) {
            pools.ns[pool] = GP_MAX(pools.ns[pool], ns[pool]);
        }
    }
    return pools;
}

// Takes as much of `wanted_ns` as the rule's pools hold, and returns that.
static int64_t draw(struct pools *pools, const struct gp_rule *rule, int64_t wanted_ns) {
    int64_t drawn_ns = 0;
    for (int pool = 0; pool < GP_POOL_COUNT; pool++) {
        int64_t ns = rule->pools >> pool & 1 ? GP_MIN(pools->ns[pool], wanted_ns - drawn_ns) : 0;
        pools->ns[pool] -= GP_MAX(ns, 0);
        drawn_ns += GP_MAX(ns, 0);
    }
    return drawn_ns;
}

static bool is_worthwhile(const struct gp_rule *rule, int64_t saving_ns, int64_t whole_ns) {
    return saving_ns >= LEAST_SAVING_NS && saving_ns >= whole_ns / 100 * rule->least_percent;
}

static void add_place(struct gp_finding *finding, struct gp_tally *tally) {
    struct gp_tally *total = &finding->total;
    if (!finding->places.count) {
        *total = *tally;
    } else {
        total->with_work += tally->with_work;
        total->without_work += tally->without_work;
        total->with_stake += tally->with_stake;
        total->frees += tally->frees;
        total->stake_ns = gp_add_capped(total->stake_ns, tally->stake_ns);
        total->waited_ns = gp_add_capped(total->waited_ns, tally->waited_ns);
        total->work_ns = gp_add_capped(total->work_ns, tally->work_ns);
        total->exposed_ns = gp_add_capped(total->exposed_ns, tally->exposed_ns);
        total->bytes = gp_add_capped(total->bytes, tally->bytes);
    }
    GP_PUSH(finding->places, tally);
}

// Memory that is allocated in one place and freed in another is the allocation's fault; one place
// that frees what many allocate, as empty_cache() does, is at fault itself. The count tells which.
static int compare_places(const void *left, const void *right) {
    const struct gp_tally *a = *(struct gp_tally *const *)left;
    const struct gp_tally *b = *(struct gp_tally *const *)right;
    if (a->rule != b->rule) {
        return GP_COMPARE(a->rule, b->rule);
    }
    if (a->rule == GP_RULE_allocation) {
        return GP_COMPARE(2 * b->without_work - b->frees, 2 * a->without_work - a->frees);
    }
    return a->stake_ns != b->stake_ns ? GP_COMPARE(b->stake_ns, a->stake_ns)
                                      : GP_COMPARE(gp_place_key(a->place), gp_place_key(b->place));
}

// Until the replay, `alone_ns` holds the most that the suspect could save.
static void consider(const struct gp_explanation *explanation, suspect_list *suspects,
                     struct gp_finding suspect) {
    struct pools pools = pools_of(explanation);
    const struct gp_rule *rule = suspect.rule;
    suspect.alone_ns = draw(&pools, rule, suspect.total.stake_ns);
    if (suspect.places.count && (!rule->holds || rule->holds(&suspect.total)) &&
        is_worthwhile(rule, suspect.alone_ns, explanation->steady_ns / 2)) {
        GP_PUSH(*suspects, suspect);
    } else {
        free(suspect.places.items);
    }
}

// Not if it is nearly all one occasion, such as a library setting itself up.
static bool recurs(const struct gp_tally *tally) {
    return tally->rounds >= GP_FEWEST_TIMES &&
           tally->largest_stakes_ns[0] <= tally->stake_ns / 4 * 3;
}

static suspect_list gather_suspects(const struct gp_explanation *explanation) {
    gp_tally_list tallies = {0};
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        struct gp_tally *tally = explanation->tallies.items[i];
        if (gp_rules[tally->rule]->counts_once || recurs(tally)) {
            GP_PUSH(tallies, tally);
        }
    }
    gp_sort(tallies.items, tallies.count, sizeof *tallies.items, compare_places);
    suspect_list suspects = {0};
    for (size_t at = 0; at < tallies.count;) {
        const struct gp_rule *rule = gp_rules[tallies.items[at]->rule];
        struct gp_finding together = {.rule = rule};
        for (; at < tallies.count && gp_rules[tallies.items[at]->rule] == rule; at++) {
            add_place(&together, tallies.items[at]);
        }
        for (size_t i = 0;
             !rule->is_one_finding && together.places.count > 1 && i < together.places.count; i++) {
            struct gp_finding apart = {.rule = rule};
            add_place(&apart, together.places.items[i]);
            consider(explanation, &suspects, apart);
        }
        consider(explanation, &suspects, together);
    }
    free(tallies.items);
    return suspects;
}

static int compare_ties(const struct gp_finding *a, const struct gp_finding *b) {
    return a->places.items[0] != b->places.items[0]
               ? compare_places(a->places.items, b->places.items)
               : GP_COMPARE(a->places.count, b->places.count);
}

static int compare_claims(const void *left, const void *right) {
    const struct gp_finding *a = left;
    const struct gp_finding *b = right;
    int order = GP_COMPARE((double)b->alone_ns * b->rule->sureness,
                           (double)a->alone_ns * a->rule->sureness);
    return order ? order : compare_ties(a, b);
}

static int compare_savings(const void *left, const void *right) {
    const struct gp_finding *a = left;
    const struct gp_finding *b = right;
    return a->saving_ns != b->saving_ns ? GP_COMPARE(b->saving_ns, a->saving_ns)
                                        : compare_ties(a, b);
}

// Keeps the strongest claims, in order, of those that have any.
static void keep_strongest(suspect_list *suspects) {
    gp_sort(suspects->items, suspects->count, sizeof *suspects->items, compare_claims);
    while (suspects->count > MOST_SUSPECTS ||
           (suspects->count && !suspects->items[suspects->count - 1].alone_ns)) {
        free(suspects->items[--suspects->count].places.items);
    }
}

// Gives each suspect a timeline, in which it alone is fixed, or it and all before it. The gains are
// beyond that of removing tracing, which it returns.
static int64_t replay(const struct gp_explanation *explanation, const suspect_list *suspects,
                      bool is_cumulative, int64_t *gains_ns) {
    int timelines = GP_FIRST_FIXED_TIMELINE + (int)suspects->count;
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        explanation->tallies.items[i]->fixed_in = 0;
    }
    for (size_t i = 0; i < suspects->count; i++) {
        unsigned own = 1U << (GP_FIRST_FIXED_TIMELINE + i);
        const gp_tally_list *places = &suspects->items[i].places;
        for (size_t place = 0; place < places->count; place++) {
            places->items[place]->fixed_in |= is_cumulative ? (1U << timelines) - own : own;
        }
    }
    int64_t all_ns[GP_MOST_TIMELINES];
    gp_replay(explanation, timelines, all_ns);
    for (size_t i = 0; i < suspects->count; i++) {
        gains_ns[i] = GP_MAX(all_ns[GP_FIRST_FIXED_TIMELINE + i] - all_ns[GP_UNTRACED_TIMELINE], 0);
    }
    return all_ns[GP_UNTRACED_TIMELINE];
}

// A rule's places count either apart or together. Two syncs in a row gain little apart.
static void settle_rivals(suspect_list *suspects, struct gp_finding *together) {
    double apart_ns = 0;
    for (const struct gp_finding *each = suspects->items; each < suspects->items + suspects->count;
         each++) {
        apart_ns += each != together && each->rule == together->rule ? (double)each->alone_ns : 0;
    }
    bool is_together = (double)together->alone_ns > TOGETHER_FACTOR * apart_ns;
    for (struct gp_finding *each = suspects->items; each < suspects->items + suspects->count;
         each++) {
        if (each->rule == together->rule && (each == together) != is_together) {
            each->alone_ns = 0;
        }
    }
}

// Returns the pools as they would be without tracing.
static struct pools try_each_alone(struct gp_explanation *explanation, suspect_list *suspects) {
    int64_t gains_ns[MOST_SUSPECTS];
    struct pools pools = pools_of(explanation);
    int64_t tracing_ns =
        GP_MIN(replay(explanation, suspects, false, gains_ns), pools.ns[GP_POOL_IDLE]);
    pools.ns[GP_POOL_IDLE] -= tracing_ns;
    explanation->untraced_ns = explanation->steady_ns - tracing_ns;
    for (size_t i = 0; i < suspects->count; i++) {
        struct gp_finding *suspect = &suspects->items[i];
        struct pools all = pools;
        int64_t ns = draw(&all, suspect->rule, gains_ns[i]);
        suspect->alone_ns = is_worthwhile(suspect->rule, ns, explanation->untraced_ns) ? ns : 0;
    }
    for (size_t i = 0; i < suspects->count; i++) {
        if (suspects->items[i].places.count > 1) {
            settle_rivals(suspects, &suspects->items[i]);
        }
    }
    keep_strongest(suspects);
    return pools;
}

static void share_savings(struct gp_explanation *explanation, const suspect_list *suspects,
                          struct pools pools) {
    int64_t gains_ns[MOST_SUSPECTS] = {suspects->count ? suspects->items[0].alone_ns : 0};
    if (suspects->count > 1) {
        replay(explanation, suspects, true, gains_ns);
    }
    int64_t gained_ns = 0;
    int64_t left_ns = explanation->untraced_ns;
    for (size_t i = 0; i < suspects->count; i++) {
        struct gp_finding finding = suspects->items[i];
        finding.saving_ns = draw(&pools, finding.rule, GP_MIN(gains_ns[i] - gained_ns, left_ns));
        gained_ns = GP_MAX(gained_ns, gains_ns[i]);
        left_ns -= finding.saving_ns;
        if (is_worthwhile(finding.rule, finding.saving_ns, explanation->untraced_ns)) {
            GP_PUSH(explanation->findings, finding);
        } else {
            free(finding.places.items);
        }
    }
    gp_sort(explanation->findings.items, explanation->findings.count,
            sizeof *explanation->findings.items, compare_savings);
}

struct gp_explanation *gp_explanation_of(const struct gp_selection *selection) {
    struct gp_explanation *explanation = gp_allocate(1, sizeof *explanation);
    gp_setting_open(&explanation->setting, selection);
    const struct gp_trace *trace = explanation->setting.trace;
    explanation->account_count = gp_trace_count(trace, GP_DEVICE) + 1;
    explanation->accounts = gp_allocate(explanation->account_count, sizeof *explanation->accounts);
    explanation->weights =
        gp_allocate(gp_trace_count(trace, GP_PROCESS), sizeof *explanation->weights);
    explanation->untraced_ns = GP_NULL;
    gp_take_stock(explanation);
    for (size_t i = 0; i < explanation->account_count; i++) {
        struct gp_account *account = &explanation->accounts[i];
        account->device = i + 1 < explanation->account_count ? (int64_t)i : GP_NULL;
        explanation->steady_ns = GP_MAX(explanation->steady_ns, account->steady.span_ns);
    }
    suspect_list suspects = gather_suspects(explanation);
    keep_strongest(&suspects);
    if (suspects.count) {
        struct pools pools = try_each_alone(explanation, &suspects);
        share_savings(explanation, &suspects, pools);
    }
    free(suspects.items);
    return explanation;
}

void gp_explanation_free(struct gp_explanation *explanation) {
    for (size_t i = 0; i < explanation->account_count; i++) {
        gp_account_free(&explanation->accounts[i]);
    }
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        free(explanation->tallies.items[i]);
    }
    for (size_t i = 0; i < explanation->findings.count; i++) {
        free(explanation->findings.items[i].places.items);
    }
    free(explanation->accounts);
    free(explanation->weights);
    free(explanation->tallies.items);
    free(explanation->findings.items);
    gp_map_free(&explanation->tally_positions);
    gp_setting_close(&explanation->setting);
    free(explanation);
}
