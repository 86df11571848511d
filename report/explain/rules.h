// The rules. Each recognises the moves that show one kind of fault, and says how those moves would
// take time with the fault removed. What that saves is for the replay to find out.
#ifndef GPUPERF_EXPLAIN_RULES_H
#define GPUPERF_EXPLAIN_RULES_H

#include "account.h"
#include "gpuperf/text.h"

#define GP_NO_MATCH (-1)

// The kinds of a device's time that a saving can come out of.
enum gp_pool {
    GP_POOL_COMMUNICATION,
    GP_POOL_COPY,
    GP_POOL_SPARE,
    GP_POOL_IDLE,
    GP_POOL_COUNT,
};

#define GP_FROM(pool) (1U << GP_POOL_##pool)

// What the moves of one rule come to, at one place or at several, after start-up.
struct gp_tally {
    int rule;
    struct gp_place place;
    int64_t with_work; // Moves.
    int64_t without_work;
    int64_t with_stake;
    int64_t frees;
    int64_t rounds; // Runs of moves with no kernel between.
    int64_t last_round;
    int64_t stake_ns;
    int64_t largest_stakes_ns[2];
    int64_t waited_ns;
    int64_t work_ns; // Of those with a stake.
    int64_t exposed_ns;
    int64_t bytes;
    struct gp_move example; // The one with the largest stake. Its `copy` is NULL.
    unsigned fixed_in;      // A bit for each timeline of the current replay.
};

// A copy and the sync that follows it are two moves, but one time.
static inline int64_t gp_times(const struct gp_tally *tally) {
    return GP_MAX(tally->with_work, tally->without_work);
}

struct gp_rule {
    const char *cause;
    const char *title;
    const char *advice;
    unsigned actions; // Those of the moves that it is shown.
    unsigned pools;
    // The most that fixing the move could save, or GP_NO_MATCH.
    int64_t (*stake_ns)(const struct gp_move *move);
    void (*fix)(const struct gp_move *move, const struct gp_tally *tally, struct gp_timing *timing);
    // A sentence or two. The caller frees it.
    char *(*evidence)(const struct gp_tally *tally, const struct gp_trace *trace);
    // Whether the moves together are a fault. Or NULL, if they always are.
    bool (*holds)(const struct gp_tally *tally);

    int least_percent;       // Of the time after start-up, that a finding must save.
    int least_stake_percent; // Likewise, that its moves must take.
    // Where two fixes would save the same time, it goes to the one that is more surely possible.
    double sureness;
    bool is_one_finding; // One remedy serves all its places.
    bool counts_once;    // Otherwise a place counts only if it recurs, round after round.
    bool is_wait;        // The host stops until the GPU has caught up.
    bool is_about_gap;   // The fault lies before the call, not in it.
    bool needs_exposure; // Its tallies count the time for which their work ran alone.
    bool is_at_best;     // The fix is an ideal that a program may not reach.
};

// R(name): each is a `const struct gp_rule gp_rule_NAME` in a file of rules/.
#define GP_RULES(R)          \
    R(sync)                  \
    R(allocation)            \
    R(host_callback)         \
    R(pageable_copy)         \
    R(tiny_copies)           \
    R(blocking_copy)         \
    R(exposed_copy)          \
    R(copy_bound)            \
    R(exposed_communication) \
    R(default_stream)        \
    R(small_grid)            \
    R(unified_memory)        \
    R(launch_bound)          \
    R(recompilation)         \
    R(input_pipeline)        \
    R(host_code)

#define GP_DECLARE_RULE(name) extern const struct gp_rule gp_rule_##name;
GP_RULES(GP_DECLARE_RULE)

#define GP_RULE_CONSTANT(name) GP_RULE_##name,
enum {
    GP_RULES(GP_RULE_CONSTANT) GP_RULE_COUNT
};

extern const struct gp_rule *const gp_rules[GP_RULE_COUNT];

// Sets the rule's bit in the entry of each action that it is shown.
void gp_index_rule(unsigned rules_of_action[GP_NO_CALL + 1], int rule);

// What rules share.

#define GP_ANY_CALL (GP_ACTION(GP_NO_CALL) - 1)
#define GP_FEWEST_TIMES 3

static inline int64_t gp_call_ns(const struct gp_move *move) {
    return move->end_ns - move->begin_ns;
}

// Makes the call return at once, with its work still to come.
void gp_stop_waiting(struct gp_timing *timing);
// Takes the call away.
void gp_remove_call(struct gp_timing *timing);

struct gp_shown gp_show_mean(int64_t total_ns, int64_t count);
// The name of the example's call or kernel, without a C++ signature's trimmings. The caller frees
// it.
char *gp_short_name(const struct gp_trace *trace, int32_t text);

#endif
