// The sweep over a device's work in order of time.
#include "account.h"

#include "gpuperf/sort.h"
#include "scan/arithmetic.h"

static enum gp_part part_of(const struct gp_move *move) {
    if (move->work.kind == GP_MEMCPY || move->work.kind == GP_MEMSET) {
        return GP_PART_COPY;
    }
    return move->is_communication ? GP_PART_COMMUNICATION : GP_PART_COMPUTE;
}

void gp_account_hold(struct gp_account *account, const struct gp_move *move,
                     struct gp_history *history, int64_t number, int64_t *exposed_ns) {
    double fill = move->fill;
    if (move->faulting_ns) {
        fill *= 1 - (double)move->faulting_ns / (double)move->recorded.work_ns;
    }
    struct gp_held_work work = {
        .start_ns = move->work.start_ns,
        .end_ns = move->work.end_ns,
        .issued_ns = move->issued_ns,
        .ready_ns = move->ready_ns,
        .history = history,
        .move = number,
        .exposed_ns = exposed_ns,
        .fill = (float)fill,
        .part = part_of(move),
        .obstacle = move->obstacle,
        .is_host_late = move->is_host_late,
        .is_steady = move->is_steady,
    };
    GP_PUSH(account->held, work);
}

static void add_time(struct gp_account *account, enum gp_part part, int64_t ns, int64_t spare_ns) {
    struct gp_split *splits[] = {&account->whole, &account->steady};
    for (int i = 0; i <= account->is_steady; i++) {
        splits[i]->span_ns += ns;
        splits[i]->part_ns[part] += ns;
        splits[i]->spare_ns += spare_ns;
    }
    account->now_ns += ns;
}

// Goes on until that time, or until the device falls idle.
static void run_until(struct gp_account *account, int64_t until_ns) {
    for (int part = 0; part < GP_PART_IDLE; part++) {
        const struct gp_held_work *work = &account->last_to_end[part];
        int64_t end_ns = GP_MIN(work->end_ns, until_ns);
        if (end_ns <= account->now_ns) {
            continue;
        }
        int64_t alone_ns = end_ns - account->now_ns;
        int64_t spare_ns = 0;
        if (part == GP_PART_COMPUTE) {
            alone_ns = GP_MAX(end_ns - GP_MAX(account->now_ns, account->shared_until_ns), 0);
            spare_ns = (int64_t)((double)alone_ns * (1 - work->fill));
        }
        if (work->exposed_ns) {
            *work->exposed_ns = gp_add_capped(*work->exposed_ns, alone_ns);
        }
        add_time(account, part, end_ns - account->now_ns, GP_MIN(spare_ns, alone_ns));
    }
}

// Where recording stops during a pause, the GPU is known to be idle only until then.
static void pause_until(struct gp_account *account, const struct gp_held_work *work) {
    int64_t until_ns =
        account->gaps->count ? gp_recorded_until(account->gaps, account->now_ns) : INT64_MAX;
    int64_t idle_ns = GP_MIN(until_ns, work->start_ns) - account->now_ns;
    gp_blame(account, until_ns < work->start_ns ? NULL : work, idle_ns);
    add_time(account, GP_PART_IDLE, idle_ns, 0);
    account->unrecorded_ns += work->start_ns - account->now_ns;
    account->now_ns = work->start_ns;
}

static void admit(struct gp_account *account, const struct gp_held_work *work) {
    if (!account->has_work) {
        account->has_work = true;
        account->now_ns = account->shared_until_ns = work->start_ns;
        for (int part = 0; part < GP_PART_IDLE; part++) {
            account->last_to_end[part].end_ns = work->start_ns;
        }
    }
    run_until(account, work->start_ns);
    account->is_steady = work->is_steady;
    if (work->start_ns > account->now_ns) {
        pause_until(account, work);
    }
    struct gp_held_work *last = &account->last_to_end[work->part];
    if (work->part == GP_PART_COMPUTE) {
        account->shared_until_ns =
            GP_MAX(account->shared_until_ns, GP_MIN(last->end_ns, work->end_ns));
    }
    if (work->end_ns > last->end_ns) {
        *last = *work;
    }
}

// Admits the held work that starts by the horizon, and keeps the rest.
static void admit_until(struct gp_account *account, int64_t horizon_ns) {
    struct gp_held_work *held = account->held.items;
    struct gp_sort_item *order = gp_resize(NULL, 2 * account->held.count, sizeof *order);
    size_t count = 0;
    for (size_t i = 0; i < account->held.count; i++) {
        order[count] = (struct gp_sort_item){held[i].start_ns, i};
        count += held[i].start_ns <= horizon_ns;
    }
    gp_sort_by_key(order, order + count, count);
    for (size_t i = 0; i < count; i++) {
        admit(account, &held[order[i].position]);
    }
    free(order);
    size_t kept = 0;
    for (size_t i = 0; i < account->held.count; i++) {
        if (held[i].start_ns > horizon_ns) {
            held[kept++] = held[i];
        }
    }
    account->held.count = account->held_at_last_sweep = kept;
}

void gp_account_sweep(struct gp_account *account, int64_t horizon_ns) {
    // While the horizon stands still, going over the same work each time would take for ever.
    size_t enough = account->held_at_last_sweep + account->held_at_last_sweep / 4;
    if (account->held.count && (account->held.count > enough || horizon_ns == INT64_MAX)) {
        admit_until(account, horizon_ns);
    }
    if (horizon_ns == INT64_MAX && account->has_work) {
        run_until(account, INT64_MAX);
    }
}

void gp_account_free(struct gp_account *account) {
    free(account->held.items);
    free(account->culprits.items);
    free(account->delays.all.items);
    free(account->doings.items);
    gp_map_free(&account->culprit_positions);
}
