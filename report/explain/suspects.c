// From tallies to the suspects that are worth a replay.
#include "suspects.h"

#include "scan/arithmetic.h"

// Less than this is not worth anyone's trouble, however short the run.
#define LEAST_SAVING_NS (200 * GP_MICROSECOND)
#define FEWEST_SWEPT 3

// Devices work side by side, so the run can gain what the device with the most to gain can.
struct gp_pools gp_pools_of(const struct gp_explanation *explanation) {
    struct gp_pools pools = {0};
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

int64_t gp_draw(struct gp_pools *pools, const struct gp_rule *rule, int64_t wanted_ns) {
    int64_t drawn_ns = 0;
    for (int pool = 0; pool < GP_POOL_COUNT; pool++) {
        int64_t ns = rule->pools >> pool & 1 ? GP_MIN(pools->ns[pool], wanted_ns - drawn_ns) : 0;
        pools->ns[pool] -= GP_MAX(ns, 0);
        drawn_ns += GP_MAX(ns, 0);
    }
    return drawn_ns;
}

bool gp_is_worthwhile(const struct gp_rule *rule, int64_t saving_ns, int64_t whole_ns) {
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
        total->rounds = GP_MAX(total->rounds, tally->rounds);
        total->stake_ns = gp_add_capped(total->stake_ns, tally->stake_ns);
        total->waited_ns = gp_add_capped(total->waited_ns, tally->waited_ns);
        total->work_ns = gp_add_capped(total->work_ns, tally->work_ns);
        total->exposed_ns = gp_add_capped(total->exposed_ns, tally->exposed_ns);
        total->bytes = gp_add_capped(total->bytes, tally->bytes);
    }
    GP_PUSH(finding->places, tally);
}

// Memory that is allocated in one place and freed in another is the allocation's fault; one place
// that frees many blocks at a sweep, as empty_cache() does, is at fault itself.
static int64_t guilt_for_memory(const struct gp_tally *tally) {
    bool sweeps = tally->frees >= FEWEST_SWEPT * tally->rounds;
    return 2 * (tally->without_work - tally->frees) + (sweeps ? 3 : 1) * tally->frees;
}

static int compare_places(const void *left, const void *right) {
    const struct gp_tally *a = *(struct gp_tally *const *)left;
    const struct gp_tally *b = *(struct gp_tally *const *)right;
    if (a->rule != b->rule) {
        return GP_COMPARE(a->rule, b->rule);
    }
    // A line to look at is worth more than a call's name.
    if ((a->place.site == GP_NULL) != (b->place.site == GP_NULL)) {
        return a->place.site == GP_NULL ? 1 : -1;
    }
    if (a->rule == GP_RULE_allocation) {
        return GP_COMPARE(guilt_for_memory(b), guilt_for_memory(a));
    }
    return a->stake_ns != b->stake_ns ? GP_COMPARE(b->stake_ns, a->stake_ns)
                                      : GP_COMPARE(gp_place_key(a->place), gp_place_key(b->place));
}

int gp_compare_suspects(const struct gp_finding *a, const struct gp_finding *b) {
    if (a->total.waited_ns != b->total.waited_ns) {
        return GP_COMPARE(b->total.waited_ns, a->total.waited_ns);
    }
    return a->places.items[0] != b->places.items[0]
               ? compare_places(a->places.items, b->places.items)
               : GP_COMPARE(a->places.count, b->places.count);
}

static void consider(const struct gp_explanation *explanation, gp_finding_list *suspects,
                     struct gp_finding suspect, int64_t stake_ns) {
    struct gp_pools pools = gp_pools_of(explanation);
    const struct gp_rule *rule = suspect.rule;
    suspect.saving_ns = gp_draw(&pools, rule, stake_ns);
    // Without tracing the run is shorter, though hardly by half.
    if ((!rule->holds || rule->holds(&suspect.total)) &&
        suspect.saving_ns >= explanation->steady_ns / 100 * rule->least_stake_percent &&
        gp_is_worthwhile(rule, suspect.saving_ns, explanation->steady_ns / 2)) {
        GP_PUSH(*suspects, suspect);
    } else {
        free(suspect.places.items);
    }
}

static void consider_rule(const struct gp_explanation *explanation, gp_finding_list *suspects,
                          struct gp_tally **tallies, size_t count) {
    const struct gp_rule *rule = gp_rules[tallies[0]->rule];
    struct gp_finding together = {.rule = rule};
    for (size_t i = 0; i < count; i++) {
        add_place(&together, tallies[i]);
        if (count > 1 && !rule->is_one_finding) {
            struct gp_finding apart = {.rule = rule};
            add_place(&apart, tallies[i]);
            consider(explanation, suspects, apart, apart.total.stake_ns);
        }
    }
    // A wait that follows another is short, and would be long if that one were gone.
    consider(explanation, suspects, together, rule->is_wait ? INT64_MAX : together.total.stake_ns);
}

// Not if it is nearly all one occasion, such as a library setting itself up.
static bool recurs(const struct gp_tally *tally) {
    return tally->rounds >= GP_FEWEST_TIMES &&
           tally->largest_stakes_ns[0] <= tally->stake_ns / 4 * 3;
}

gp_finding_list gp_gather_suspects(const struct gp_explanation *explanation) {
    gp_tally_list tallies = {0};
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        struct gp_tally *tally = explanation->tallies.items[i];
        if (gp_rules[tally->rule]->counts_once || recurs(tally)) {
            GP_PUSH(tallies, tally);
        }
    }
    gp_sort(tallies.items, tallies.count, sizeof *tallies.items, compare_places);
    gp_finding_list suspects = {0};
    for (size_t first = 0, end = 1; first < tallies.count; end++) {
        if (end == tallies.count || tallies.items[end]->rule != tallies.items[first]->rule) {
            consider_rule(explanation, &suspects, tallies.items + first, end - first);
            first = end;
        }
    }
    free(tallies.items);
    return suspects;
}
