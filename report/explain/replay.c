// Plays the run again with fixes applied, each process on its own and on every core.
#include <stdatomic.h>

#include "explanation.h"
#include "scan/scan.h"
#include "walk.h"

// Each holds its own decoded chunks, so this bounds memory.
#define MOST_WORKERS 8

struct replay {
    const struct gp_explanation *explanation;
    int timelines;
    unsigned rules_of_action[GP_NO_CALL + 1]; // Those that are fixed in some timeline.
    atomic_size_t next_process;
    int64_t (*gains_ns)[GP_MOST_TIMELINES]; // By process.
};

static void apply_fixes(const struct replay *replay, const struct gp_move *move,
                        const struct gp_timing **timings, struct gp_timing *fixed) {
    const struct gp_explanation *explanation = replay->explanation;
    for (unsigned rules = replay->rules_of_action[move->action]; rules; rules &= rules - 1) {
        int rule = __builtin_ctz(rules);
        if (gp_rules[rule]->stake_ns(move) == GP_NO_MATCH) {
            continue;
        }
        const int64_t *position = gp_map_find(&explanation->tally_positions, gp_tally_key(rule, move));
        const struct gp_tally *tally = position ? explanation->tallies.items[*position] : NULL;
        for (unsigned lines = tally ? tally->fixed_in : 0; lines; lines &= lines - 1) {
            int line = __builtin_ctz(lines);
            fixed[line] = *timings[line];
            timings[line] = &fixed[line];
            gp_rules[rule]->fix(move, tally, &fixed[line]);
        }
    }
}

static void replay_process(const struct replay *replay, struct gp_decoder *decoder, size_t process) {
    struct gp_walk *walk = gp_walk_create(decoder, (int64_t)process, replay->timelines);
    const struct gp_move *move = &walk->move;
    const struct gp_timing *timings[GP_MOST_TIMELINES] = {&move->recorded};
    struct gp_timing fixed[GP_MOST_TIMELINES];
    while (gp_walk_next(walk)) {
        for (int line = GP_UNTRACED_TIMELINE; line < replay->timelines; line++) {
            timings[line] = move->is_steady ? &move->untraced : &move->recorded;
        }
        if (move->is_steady) {
            apply_fixes(replay, move, timings, fixed);
        }
        gp_walk_play(walk, timings);
    }
    const struct gp_clock *finish = gp_walk_finish(walk);
    for (int line = 0; finish && line < replay->timelines; line++) {
        replay->gains_ns[process][line] = finish->ns[0] - finish->ns[line];
    }
    gp_walk_free(walk);
}

static void *replay_processes(void *item) {
    struct replay *replay = *(struct replay **)item;
    const struct gp_explanation *explanation = replay->explanation;
    size_t count = gp_trace_count(explanation->setting.trace, GP_PROCESS);
    struct gp_decoder *decoder = gp_decoder_create(&explanation->setting);
    for (size_t process; (process = atomic_fetch_add(&replay->next_process, 1)) < count;) {
        if (explanation->weights[process].work_ns) {
            replay_process(replay, decoder, process);
        }
    }
    gp_decoder_free(decoder);
    return NULL;
}

void gp_replay(const struct gp_explanation *explanation, int timelines, int64_t *gains_ns) {
    size_t count = gp_trace_count(explanation->setting.trace, GP_PROCESS);
    struct replay replay = {explanation, timelines,
                            .gains_ns = gp_allocate(count, sizeof *replay.gains_ns)};
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        const struct gp_tally *tally = explanation->tallies.items[i];
        for (int action = 0; tally->fixed_in && action <= GP_NO_CALL; action++) {
            replay.rules_of_action[action] |= (gp_rules[tally->rule]->actions >> action & 1) << tally->rule;
        }
    }
    struct replay *workers[MOST_WORKERS];
    size_t worker_count = GP_MIN(gp_worker_count(2 * count), MOST_WORKERS);
    for (size_t i = 0; i < worker_count; i++) {
        workers[i] = &replay;
    }
    gp_run_workers(replay_processes, workers, worker_count, sizeof *workers);
    for (int line = 0; line < timelines; line++) {
        double gain_ns = 0;
        for (size_t process = 0; process < count; process++) {
            gain_ns += explanation->weights[process].share * (double)replay.gains_ns[process][line];
        }
        gains_ns[line] = (int64_t)GP_MAX(GP_MIN(gain_ns, (double)GP_TIME_LIMIT), 0);
    }
    free(replay.gains_ns);
}
