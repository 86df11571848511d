// The first pass: follows every process as it was recorded, to account for each device's time and
// to tally what the rules recognise.
#include "explanation.h"
#include "gpuperf/progress.h"
#include "scan/arithmetic.h"
#include "scan/scan.h"
#include "walk.h"

// A turn is about a chunk long. Work is swept more often, so that it stays in the CPU's cache.
#define MOVES_A_SWEEP 1024
#define SWEEPS_A_TURN 16

struct follower {
    int64_t process;
    struct gp_walk *walk;
    struct gp_history *history;
    int64_t round; // Changes with each kernel, or with each move if the process has no kernels.
    bool has_kernels;
};

struct stocktaking {
    struct gp_explanation *explanation;
    struct gp_item_decoder *decoder;
    struct gp_read_ahead ahead;
    GP_ARRAY(struct follower) followers; // Processes that share devices.
    unsigned rules_of_action[GP_NO_CALL + 1];
    int64_t rounds;
    struct gp_progress progress;
    int64_t work_done;
};

static struct gp_tally *tally_for(struct gp_explanation *explanation, int rule,
                                  const struct gp_move *move) {
    size_t position = *gp_map_at(&explanation->tally_positions, gp_tally_key(rule, move),
                                 (int64_t)explanation->tallies.count);
    if (position == explanation->tallies.count) {
        struct gp_tally *tally = gp_allocate(1, sizeof *tally);
        tally->rule = rule;
        tally->place = gp_place_of(move);
        tally->largest_stakes_ns[0] = GP_NO_MATCH;
        GP_PUSH(explanation->tallies, tally);
    }
    return explanation->tallies.items[position];
}

static void add_move(struct gp_tally *tally, const struct gp_move *move, int64_t stake_ns,
                     int64_t round) {
    tally->with_work += move->has_work;
    tally->without_work += !move->has_work;
    tally->frees += move->action == GP_FREES;
    tally->rounds += round != tally->last_round;
    tally->last_round = round;
    tally->stake_ns = gp_add_capped(tally->stake_ns, stake_ns);
    tally->waited_ns = gp_add_capped(tally->waited_ns, move->waited_ns);
    tally->with_stake += stake_ns > 0;
    tally->work_ns = gp_add_capped(tally->work_ns, stake_ns ? move->recorded.work_ns : 0);
    if (move->has_work && move->work.kind == GP_MEMCPY) {
        tally->bytes = gp_add_capped(tally->bytes, GP_MAX(move->work.amount, 0));
    }
    int64_t *largest_ns = tally->largest_stakes_ns;
    largest_ns[1] = GP_MAX(largest_ns[1], GP_MIN(largest_ns[0], stake_ns));
    if (stake_ns > largest_ns[0]) {
        largest_ns[0] = stake_ns;
        tally->example = *move;
        tally->example.copy = NULL;
    }
}

// Returns the counter for the time that the move's work runs alone, if a rule asks for it.
static int64_t *apply_rules(struct stocktaking *stock, const struct follower *follower) {
    const struct gp_move *move = &follower->walk->move;
    int64_t *exposed_ns = NULL;
    for (unsigned rules = stock->rules_of_action[move->action]; rules; rules &= rules - 1) {
        int rule = __builtin_ctz(rules);
        int64_t stake_ns = gp_rules[rule]->stake_ns(move);
        if (stake_ns != GP_NO_MATCH) {
            struct gp_tally *tally = tally_for(stock->explanation, rule, move);
            add_move(tally, move, stake_ns, follower->round);
            exposed_ns = gp_rules[rule]->needs_exposure ? &tally->exposed_ns : exposed_ns;
        }
    }
    return exposed_ns;
}

static void take_move(struct stocktaking *stock, struct follower *follower) {
    struct gp_explanation *explanation = stock->explanation;
    const struct gp_move *move = &follower->walk->move;
    if (!follower->has_kernels || (move->has_work && gp_computes(&move->work))) {
        follower->round = ++stock->rounds;
    }
    int64_t *exposed_ns = gp_can_be_judged(move) ? apply_rules(stock, follower) : NULL;
    int64_t number = gp_history_add(follower->history, move);
    if (move->has_work && move->work.kind != GP_CALLBACK) {
        size_t device =
            move->device == GP_NULL ? explanation->account_count - 1 : (size_t)move->device;
        gp_account_hold(&explanation->accounts[device], move, follower->history, number,
                        exposed_ns);
        struct gp_weight *weight = &explanation->weights[follower->process];
        weight->first_ns = GP_MIN(weight->first_ns, move->work.start_ns);
        weight->last_ns = GP_MAX(weight->last_ns, move->work.end_ns);
        weight->work_ns = gp_add_capped(weight->work_ns, move->recorded.work_ns);
        stock->work_done++;
    }
    gp_walk_play(follower->walk, NULL);
}

// Sweeps as far as is safe, and returns the follower that is furthest behind, or NULL at the end.
static struct follower *sweep(struct stocktaking *stock) {
    struct follower *behind = NULL;
    int64_t horizon_ns = INT64_MAX;
    for (size_t i = 0; i < stock->followers.count; i++) {
        int64_t ns = gp_feed_horizon_ns(&stock->followers.items[i].walk->feed);
        behind = ns < horizon_ns ? &stock->followers.items[i] : behind;
        horizon_ns = GP_MIN(horizon_ns, ns);
    }
    for (size_t device = 0; device < stock->explanation->account_count; device++) {
        gp_account_sweep(&stock->explanation->accounts[device], horizon_ns);
    }
    return behind;
}

// One thread follows while another reads ahead.
struct task {
    struct stocktaking *stock;
    struct follower *follower; // NULL for the one that reads.
};

static void *take_turn(void *item) {
    const struct task *task = item;
    if (!task->follower) {
        gp_read_ahead_decode(&task->stock->ahead);
        return NULL;
    }
    struct follower *follower = task->follower;
    for (int sweeps = 0; sweeps < SWEEPS_A_TURN && follower; sweeps++) {
        for (int moves = 0; moves < MOVES_A_SWEEP && gp_walk_next(follower->walk); moves++) {
            take_move(task->stock, follower);
        }
        follower = sweep(task->stock);
    }
    return NULL;
}

static struct follower start_following(struct stocktaking *stock, int64_t process) {
    const struct gp_setting *setting = &stock->explanation->setting;
    return (struct follower){
        .process = process,
        .walk = gp_walk_create(setting, stock->decoder, gp_whole_process(process), 1),
        .history = gp_history_create(),
        .round = ++stock->rounds,
        .has_kernels = gp_trace_process_chunks(setting->trace, GP_KERNEL, process).count ||
                       gp_trace_process_chunks(setting->trace, GP_GRAPH, process).count,
    };
}

static void follow_group(struct stocktaking *stock, const size_t *groups, size_t group) {
    const struct gp_trace *trace = stock->explanation->setting.trace;
    for (size_t process = group; process < gp_trace_count(trace, GP_PROCESS); process++) {
        if (groups[process] == group) {
            GP_PUSH(stock->followers, start_following(stock, (int64_t)process));
        }
    }
    for (struct follower *behind; (behind = sweep(stock));) {
        struct task tasks[] = {{stock, behind}, {stock, NULL}};
        gp_read_ahead_plan(&stock->ahead, &behind->walk->feed);
        gp_run_workers(take_turn, tasks, stock->ahead.chunks.count ? 2 : 1, sizeof *tasks);
        gp_read_ahead_deliver(&stock->ahead);
        gp_progress_update(&stock->progress, stock->work_done);
    }
    while (stock->followers.count) {
        struct follower *follower = &stock->followers.items[--stock->followers.count];
        gp_walk_free(follower->walk);
        gp_history_free(follower->history);
    }
}

static size_t root_of(const size_t *groups, size_t process) {
    while (groups[process] != process) {
        process = groups[process];
    }
    return process;
}

// For each process, the first of those that it shares a device with, directly or through others.
static size_t *group_processes(const struct gp_trace *trace) {
    size_t count = gp_trace_count(trace, GP_PROCESS);
    size_t *groups = gp_allocate(count, sizeof *groups);
    for (size_t process = 0; process < count; process++) {
        groups[process] = process;
    }
    struct gp_map user_of_device = {0};
    for (size_t id = 0; id < gp_trace_count(trace, GP_STREAM); id++) {
        const struct gp_stream_row *stream = GP_GET(trace, stream, id);
        if (stream->process != GP_NULL) {
            size_t a = root_of(groups, stream->process);
            size_t b =
                root_of(groups, *gp_map_at(&user_of_device, stream->device, stream->process));
            groups[GP_MAX(a, b)] = GP_MIN(a, b);
        }
    }
    gp_map_free(&user_of_device);
    for (size_t process = 0; process < count; process++) {
        groups[process] = root_of(groups, process);
    }
    return groups;
}

// A process's share is its part of all the work that was done during its span.
static void share_out(struct gp_weight *weights, size_t count) {
    for (struct gp_weight *own = weights; own < weights + count; own++) {
        double work_ns = 0;
        for (const struct gp_weight *other = weights; own->work_ns && other < weights + count;
             other++) {
            int64_t from_ns = GP_MAX(own->first_ns, other->first_ns);
            int64_t to_ns = GP_MIN(own->last_ns, other->last_ns);
            if (to_ns > from_ns) {
                double part =
                    (double)(to_ns - from_ns) / (double)(other->last_ns - other->first_ns);
                work_ns += part * (double)other->work_ns;
            }
        }
        own->share = own->work_ns ? (double)own->work_ns / work_ns : 0;
    }
}

void gp_take_stock(struct gp_explanation *explanation) {
    const struct gp_trace *trace = explanation->setting.trace;
    size_t process_count = gp_trace_count(trace, GP_PROCESS);
    size_t work = gp_trace_count(trace, GP_KERNEL) + gp_trace_count(trace, GP_MEMCPY) +
                  gp_trace_count(trace, GP_MEMSET) + gp_trace_count(trace, GP_GRAPH);
    struct stocktaking stock = {explanation, gp_item_decoder_create(&explanation->setting),
                                .progress = gp_progress_start("Accounting", (int64_t)work)};
    stock.ahead.decoder = gp_item_decoder_create(&explanation->setting);
    for (int rule = 0; rule < GP_RULE_COUNT; rule++) {
        gp_index_rule(stock.rules_of_action, rule);
    }
    for (size_t process = 0; process < process_count; process++) {
        explanation->weights[process] =
            (struct gp_weight){.first_ns = INT64_MAX, .last_ns = GP_NULL};
    }
    size_t *groups = group_processes(trace);
    for (size_t process = 0; process < process_count; process++) {
        if (groups[process] == process) {
            follow_group(&stock, groups, process);
        }
    }
    free(groups);
    share_out(explanation->weights, process_count);
    gp_progress_finish(&stock.progress);
    gp_item_decoder_free(stock.decoder);
    gp_item_decoder_free(stock.ahead.decoder);
    free(stock.ahead.chunks.items);
    free(stock.followers.items);
}
