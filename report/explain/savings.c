// From suspects to ranked findings.
//
// Each suspect is first replayed alone. Those that save enough are then fixed one on top of
// another, and each is credited with what it adds, so savings never overlap.
#include "suspects.h"
#include "walk.h"

// One more timeline has all the waits fixed.
#define MOST_SUSPECTS (GP_MOST_TIMELINES - GP_FIRST_FIXED_TIMELINE - 1)
// Fixes belong together if they save this much more together than apart.
#define TOGETHER_FACTOR 1.3
#define DISMISSED (-1) // In place of a saving.

#define FOR_EACH(each, list) \
    for (struct gp_finding * (each) = (list)->items; (each) != end_of(list); (each)++)

static struct gp_finding *end_of(const gp_finding_list *list) {
    return list->count ? list->items + list->count : list->items;
}

static int compare_claims(const void *left, const void *right) {
    const struct gp_finding *a = left;
    const struct gp_finding *b = right;
    int order = GP_COMPARE((double)b->saving_ns * b->rule->sureness,
                           (double)a->saving_ns * a->rule->sureness);
    order = a->is_joint != b->is_joint ? b->is_joint - a->is_joint : order;
    return order ? order : gp_compare_suspects(a, b);
}

static int compare_savings(const void *left, const void *right) {
    const struct gp_finding *a = left;
    const struct gp_finding *b = right;
    return a->saving_ns != b->saving_ns ? GP_COMPARE(b->saving_ns, a->saving_ns)
                                        : gp_compare_suspects(a, b);
}

// Keeps, in that order, the first of those that are not dismissed.
static void keep_first(gp_finding_list *suspects, int (*compare)(const void *, const void *)) {
    gp_sort(suspects->items, suspects->count, sizeof *suspects->items, compare);
    size_t kept = 0;
    FOR_EACH(each, suspects) {
        if (each->saving_ns != DISMISSED && kept < MOST_SUSPECTS) {
            suspects->items[kept++] = *each;
        } else {
            free(each->places.items);
        }
    }
    suspects->count = kept;
}

static void dismiss_small(const struct gp_explanation *explanation, gp_finding_list *suspects) {
    FOR_EACH(each, suspects) {
        if (!gp_is_worthwhile(each->rule, each->saving_ns, explanation->untraced_ns)) {
            each->saving_ns = DISMISSED;
        }
    }
}

// What a replay finds that fixes would save, beyond removing tracing.
struct trial {
    int count;
    unsigned suspects_fixed[MOST_SUSPECTS + 1]; // For each attempt, a bit for each suspect.
    int64_t gains_ns[MOST_SUSPECTS + 1];
    int64_t tracing_ns;
};

static void run_trial(const struct gp_explanation *explanation, const gp_finding_list *suspects,
                      struct trial *trial) {
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        explanation->tallies.items[i]->fixed_in = 0;
    }
    for (int attempt = 0; attempt < trial->count; attempt++) {
        for (unsigned fixed = trial->suspects_fixed[attempt]; fixed; fixed &= fixed - 1) {
            const gp_tally_list *places = &suspects->items[__builtin_ctz(fixed)].places;
            for (size_t i = 0; i < places->count; i++) {
                places->items[i]->fixed_in |= 1U << (GP_FIRST_FIXED_TIMELINE + attempt);
            }
        }
    }
    int64_t gains_ns[GP_MOST_TIMELINES];
    gp_replay(explanation, GP_FIRST_FIXED_TIMELINE + trial->count, gains_ns);
    trial->tracing_ns = gains_ns[GP_UNTRACED_TIMELINE];
    for (int attempt = 0; attempt < trial->count; attempt++) {
        int64_t gain_ns = gains_ns[GP_FIRST_FIXED_TIMELINE + attempt] - trial->tracing_ns;
        trial->gains_ns[attempt] = GP_MAX(gain_ns, 0);
    }
}

// A rule's places count either apart or together. Two syncs in a row gain little apart.
static void settle_rivals(gp_finding_list *suspects, const struct gp_finding *together) {
    double apart_ns = 0;
    FOR_EACH(each, suspects) {
        apart_ns += each != together && each->rule == together->rule ? (double)each->alone_ns : 0;
    }
    bool is_together = (double)together->alone_ns >= TOGETHER_FACTOR * apart_ns;
    FOR_EACH(each, suspects) {
        if (each->rule == together->rule && (each == together) != is_together) {
            each->saving_ns = DISMISSED;
        }
    }
}

// Raises the least of the joint suspects' savings to one level, so that all come to `total_ns`. One
// that saves much alone thus keeps a figure that fixing it alone will bear out.
static void level_up(gp_finding_list *suspects, int64_t total_ns) {
    int64_t level_ns = total_ns;
    for (size_t round = 0; round < suspects->count; round++) {
        int64_t left_ns = total_ns;
        int64_t raised = 0;
        FOR_EACH(each, suspects) {
            left_ns -= each->is_joint && each->alone_ns > level_ns ? each->alone_ns : 0;
            raised += each->is_joint && each->alone_ns <= level_ns;
        }
        level_ns = raised ? left_ns / raised : level_ns;
    }
    FOR_EACH(each, suspects) {
        each->saving_ns = each->is_joint ? GP_MAX(each->alone_ns, level_ns) : each->saving_ns;
    }
}

static bool is_live_wait(const struct gp_finding *suspect) {
    return suspect->rule->is_wait && suspect->saving_ns != DISMISSED;
}

// Waits of different kinds hide each other too: with one gone, the host stops at the next. Those
// that come about as often as the longest share what they save only together.
static void join_waits(gp_finding_list *suspects, int64_t joint_ns) {
    const struct gp_finding *longest = NULL;
    double apart_ns = 0;
    FOR_EACH(each, suspects) {
        if (is_live_wait(each)) {
            longest = !longest || each->total.stake_ns > longest->total.stake_ns ? each : longest;
            apart_ns += (double)each->alone_ns;
        }
    }
    if (!longest || (double)joint_ns <= TOGETHER_FACTOR * apart_ns) {
        return;
    }
    FOR_EACH(each, suspects) {
        each->is_joint = is_live_wait(each) && each->total.rounds > longest->total.rounds / 2;
        joint_ns -= is_live_wait(each) && !each->is_joint ? each->alone_ns : 0;
    }
    level_up(suspects, joint_ns);
}

// Returns the pools as they would be without tracing.
static struct gp_pools try_each_alone(struct gp_explanation *explanation,
                                      gp_finding_list *suspects) {
    struct trial trial = {.count = (int)suspects->count};
    unsigned *waits = &trial.suspects_fixed[suspects->count];
    unsigned kinds_of_wait = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        trial.suspects_fixed[i] = 1U << i;
        *waits |= (unsigned)suspects->items[i].rule->is_wait << i;
        kinds_of_wait |= (unsigned)suspects->items[i].rule->is_wait
                         << suspects->items[i].total.rule;
    }
    trial.count += __builtin_popcount(kinds_of_wait) > 1;
    run_trial(explanation, suspects, &trial);

    struct gp_pools pools = gp_pools_of(explanation);
    int64_t tracing_ns = GP_MIN(trial.tracing_ns, pools.ns[GP_POOL_IDLE]);
    pools.ns[GP_POOL_IDLE] -= tracing_ns;
    explanation->untraced_ns = explanation->steady_ns - tracing_ns;
    FOR_EACH(each, suspects) {
        struct gp_pools all = pools;
        each->alone_ns = gp_draw(&all, each->rule, trial.gains_ns[each - suspects->items]);
        each->saving_ns = each->alone_ns;
    }
    FOR_EACH(each, suspects) {
        if (each->places.count > 1) {
            settle_rivals(suspects, each);
        }
    }
    join_waits(suspects, trial.gains_ns[suspects->count]);
    return pools;
}

// Joint suspects come first, and divide what they add in proportion to their claims.
static void share_jointly(gp_finding_list *suspects, int64_t *gains_ns) {
    size_t count = 0;
    double claimed_ns = 0;
    for (; count < suspects->count && suspects->items[count].is_joint; count++) {
        claimed_ns += (double)suspects->items[count].saving_ns;
    }
    double part = count ? GP_MIN((double)gains_ns[count - 1] / claimed_ns, 1) : 0;
    for (size_t i = 0; i < count; i++) {
        gains_ns[i] =
            (i ? gains_ns[i - 1] : 0) + (int64_t)(part * (double)suspects->items[i].saving_ns);
    }
}

static void try_in_turn(const struct gp_explanation *explanation, gp_finding_list *suspects,
                        struct gp_pools pools) {
    struct trial trial = {.count = (int)suspects->count};
    for (size_t i = 0; i < suspects->count; i++) {
        trial.suspects_fixed[i] = (2U << i) - 1;
        trial.gains_ns[i] = suspects->items[i].alone_ns;
    }
    if (suspects->count > 1) {
        run_trial(explanation, suspects, &trial);
    }
    share_jointly(suspects, trial.gains_ns);
    int64_t gained_ns = 0;
    int64_t left_ns = explanation->untraced_ns;
    FOR_EACH(each, suspects) {
        int64_t gain_ns = GP_MAX(trial.gains_ns[each - suspects->items] - gained_ns, 0);
        // What a fix would save only after others is for the next recording to show.
        int64_t saving_ns = GP_MIN(GP_MIN(gain_ns, each->saving_ns), left_ns);
        each->saving_ns = gp_draw(&pools, each->rule, saving_ns);
        gained_ns += gain_ns;
        left_ns -= each->saving_ns;
    }
}

void gp_weigh_suspects(struct gp_explanation *explanation, gp_finding_list suspects) {
    keep_first(&suspects, compare_claims);
    if (suspects.count) {
        struct gp_pools pools = try_each_alone(explanation, &suspects);
        dismiss_small(explanation, &suspects);
        keep_first(&suspects, compare_claims);
        try_in_turn(explanation, &suspects, pools);
        dismiss_small(explanation, &suspects);
        keep_first(&suspects, compare_savings);
    }
    explanation->findings = suspects;
}
