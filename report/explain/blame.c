// Gives idle time its causes, by going back along the critical path from the work that ended it.
//
// If that work was waiting for other work, the cause is that wait. If it was waiting for the host,
// the cause is whatever the host did last before asking for it, for as long as the GPU was idle.
// A call that waits takes away the host's lead over the GPU; the host's lateness afterwards is
// charged to that call, but only up to the lead that it took.
#include "account.h"

#define MOVES_KEPT 32768
#define NO_MOVE (-1)

// What the host did from the end of one call to the end of the next.
struct deed {
    int64_t begin_ns;
    int64_t end_ns;
    int64_t gap_ns;
    int64_t waited_ns;
    int64_t tracing_ns;
    int64_t loading_ns;
    int64_t paging_ns;
    int64_t lead_ns;   // The part of the lead it took that has not been charged to it yet.
    int64_t previous;  // The same host's move before it.
    int64_t last_wait; // The move that last took the host's lead.
    struct gp_place place;
    int32_t thread;
    uint8_t gap_cause;
    uint8_t call_cause;
    uint8_t wait_cause;
};

struct host {
    int64_t last_move;
    int64_t last_wait;
    bool has_launched; // Since that wait.
};

struct gp_history {
    GP_ARRAY(struct deed) deeds; // A ring, once it is full.
    int64_t count;
    GP_ARRAY(struct host) hosts;
};

struct gp_history *gp_history_create(void) {
    return gp_allocate(1, sizeof(struct gp_history));
}

void gp_history_free(struct gp_history *history) {
    free(history->deeds.items);
    free(history->hosts.items);
    free(history);
}

static struct deed *deed_of(const struct gp_history *history, int64_t move) {
    bool is_kept = move != NO_MOVE && move >= history->count - MOVES_KEPT;
    return is_kept ? &history->deeds.items[move % MOVES_KEPT] : NULL;
}

static enum gp_idle_cause cause_of_call(const struct gp_move *move) {
    if (move->copy && move->copy->facts & GP_PAGEABLE && !gp_is_small_copy(move->copy)) {
        return GP_IDLE_PAGEABLE_COPY;
    }
    if (move->action == GP_ALLOCATES || move->action == GP_FREES) {
        return GP_IDLE_ALLOCATION;
    }
    if (move->action == GP_LOADS_CODE) {
        return GP_IDLE_MODULE_LOAD;
    }
    bool waits = GP_ACTION(move->action) & GP_ANY_SYNC || move->recorded.waiting == GP_WAITS;
    return waits ? GP_IDLE_SYNC : GP_IDLE_LAUNCHING;
}

static enum gp_idle_cause cause_of_gap(const struct gp_move *move) {
    if (move->action == GP_LOADS_CODE) {
        return GP_IDLE_MODULE_LOAD; // A compiler runs in the host's own code, just before the load.
    }
    return move->recorded.gap_ns < move->dispatch_ns ? GP_IDLE_LAUNCHING : GP_IDLE_HOST_CODE;
}

static void note_wait(struct gp_history *history, struct host *host, const struct gp_move *move) {
    // Of several waits with no kernel between, the longest is the one that drained the queue.
    const struct deed *last = deed_of(history, host->last_wait);
    if (move->waited_ns && (host->has_launched || !last || move->waited_ns > last->lead_ns)) {
        host->last_wait = host->last_move;
        host->has_launched = false;
    }
    host->has_launched |= move->has_work && move->work.kind != GP_MEMCPY;
}

int64_t gp_history_add(struct gp_history *history, const struct gp_move *move) {
    while (history->hosts.count <= move->host) {
        GP_PUSH(history->hosts, (struct host){NO_MOVE, NO_MOVE, false});
    }
    struct host *host = &history->hosts.items[move->host];
    if (!gp_has_own_call(move)) {
        return move->continues ? host->last_move : NO_MOVE;
    }
    if (history->count < MOVES_KEPT) {
        GP_RESERVE(history->deeds, (size_t)history->count + 1);
    }
    enum gp_idle_cause call_cause = cause_of_call(move);
    history->deeds.items[history->count % MOVES_KEPT] = (struct deed){
        .begin_ns = move->begin_ns,
        .end_ns = move->end_ns,
        .gap_ns = move->recorded.gap_ns,
        .waited_ns = move->waited_ns,
        .tracing_ns = move->tracing_ns,
        .loading_ns = move->loading_ns,
        .paging_ns = move->paging_ns,
        .lead_ns = move->waited_ns,
        .previous = host->last_move,
        .last_wait = host->last_wait,
        .place = gp_place_of(move),
        .thread = move->call.lane,
        .gap_cause = cause_of_gap(move),
        .call_cause = call_cause,
        .wait_cause = move->obstacle == GP_HOST_FUNCTION ? GP_IDLE_HOST_CALLBACK : call_cause,
    };
    host->last_move = history->count++;
    note_wait(history, host, move);
    return host->last_move;
}

// Idle time that still needs a cause.
struct debt {
    struct gp_account *account;
    const struct gp_history *history;
    int64_t ns;
};

static void name_culprit(struct gp_account *account, enum gp_idle_cause cause,
                         const struct deed *deed, int64_t ns) {
    int64_t key = gp_place_key(deed->place) * GP_IDLE_CAUSE_COUNT + cause;
    size_t position =
        *gp_map_at(&account->culprit_positions, key, (int64_t)account->culprits.count);
    if (position == account->culprits.count) {
        GP_PUSH(account->culprits, (struct gp_culprit){.cause = cause, .place = deed->place});
    }
    struct gp_culprit *culprit = &account->culprits.items[position];
    culprit->idle_ns += ns;
    if (cause == GP_IDLE_HOST_CODE &&
        deed->gap_ns > culprit->longest.to_ns - culprit->longest.from_ns) {
        culprit->longest =
            (struct gp_stretch){deed->thread, deed->begin_ns - deed->gap_ns, deed->begin_ns};
    }
}

// Charges as much of `ns` as is owed. `deed` may be NULL.
static inline void charge(struct debt *debt, enum gp_idle_cause cause, const struct deed *deed,
                          int64_t ns) {
    struct gp_account *account = debt->account;
    ns = GP_MIN(ns, debt->ns);
    if (ns <= 0) {
        return;
    }
    debt->ns -= ns;
    account->whole.idle_ns[cause] += ns;
    if (account->is_steady) {
        account->steady.idle_ns[cause] += ns;
        if (deed) {
            name_culprit(account, cause, deed, ns);
        }
    }
}

// Charges the host's own time, or else the wait but for which that time would have been hidden.
static void charge_host(struct debt *debt, enum gp_idle_cause cause, const struct deed *deed,
                        int64_t ns) {
    struct deed *wait = deed_of(debt->history, deed->last_wait);
    if (wait && wait->lead_ns && (cause == GP_IDLE_HOST_CODE || cause == GP_IDLE_LAUNCHING)) {
        int64_t hidden_ns = GP_MIN(GP_MIN(ns, debt->ns), wait->lead_ns);
        wait->lead_ns -= hidden_ns;
        charge(debt, wait->call_cause, wait, hidden_ns);
        ns -= hidden_ns;
    }
    charge(debt, cause, deed, ns);
}

// Goes back through the part of the deed that came before `until_ns`.
static void charge_deed(struct debt *debt, const struct deed *deed, int64_t until_ns) {
    int64_t call_ns = GP_MAX(GP_MIN(deed->end_ns, until_ns) - deed->begin_ns, 0);
    int64_t gap_ns = GP_MAX(deed->gap_ns - GP_MAX(deed->begin_ns - until_ns, 0), 0);
    int64_t waited_ns = GP_MIN(deed->waited_ns, call_ns);
    int64_t loading_ns = GP_MIN(deed->loading_ns, call_ns - waited_ns);
    int64_t own_ns = call_ns - waited_ns - loading_ns;
    int64_t paging_ns = GP_MIN(deed->paging_ns, gap_ns);
    int64_t traced_call_ns = GP_MIN(deed->tracing_ns, own_ns);
    int64_t traced_gap_ns = GP_MIN(deed->tracing_ns - traced_call_ns, gap_ns - paging_ns);

    charge(debt, GP_IDLE_MODULE_LOAD, deed, loading_ns);
    // Where only a part of a launch left the GPU idle, tracing is to blame for that part first.
    charge(debt, GP_IDLE_PROFILER, NULL, traced_call_ns + (waited_ns ? 0 : traced_gap_ns));
    charge_host(debt, deed->call_cause, deed, own_ns - traced_call_ns);
    // A device that is idle while its host waits is not the one that the host waits for.
    charge(debt, deed->wait_cause, deed, GP_MIN(waited_ns, GP_LONGEST_LATENCY_NS));
    charge(debt, deed->wait_cause == GP_IDLE_SYNC ? GP_IDLE_STREAM_WAIT : deed->wait_cause, deed,
           waited_ns - GP_LONGEST_LATENCY_NS);
    charge(debt, GP_IDLE_PROFILER, NULL, waited_ns ? traced_gap_ns : 0);
    charge(debt, GP_IDLE_UNIFIED_MEMORY, deed, paging_ns);
    charge_host(debt, deed->gap_cause, deed, gap_ns - paging_ns - traced_gap_ns);
}

// The time between the moment that nothing more held the work up, and its start.
static void charge_delay(struct debt *debt, const struct gp_held_work *work,
                         const struct deed *deed) {
    if (work->is_host_late) {
        // A copy that blocks does its work on the host after the start of its call.
        bool is_copy = deed && deed->waited_ns;
        int64_t excess_ns = work->start_ns - work->issued_ns - GP_LONGEST_LATENCY_NS;
        charge(debt, GP_IDLE_LAUNCH_LATENCY, NULL, GP_QUEUE_GAP_NS);
        charge(debt, is_copy ? deed->call_cause : GP_IDLE_UNKNOWN, deed, excess_ns);
        return;
    }
    int64_t delay_ns = work->ready_ns == GP_NEVER ? debt->ns : work->start_ns - work->ready_ns;
    if (work->obstacle == GP_HOST_FUNCTION) {
        charge(debt, GP_IDLE_HOST_CALLBACK, deed, delay_ns);
    } else if (delay_ns <= GP_LONGEST_LATENCY_NS) {
        charge(debt, GP_IDLE_LAUNCH_LATENCY, NULL, work->obstacle ? GP_QUEUE_GAP_NS : delay_ns);
        charge(debt, GP_IDLE_STREAM_WAIT, deed, work->obstacle ? delay_ns - GP_QUEUE_GAP_NS : 0);
    } else {
        charge(debt, deed && deed->waited_ns ? deed->call_cause : GP_IDLE_UNKNOWN, deed, delay_ns);
    }
    if (work->ready_ns != GP_NEVER) {
        int64_t held_ns = work->issued_ns == GP_NULL ? debt->ns : work->ready_ns - work->issued_ns;
        charge(debt,
               work->obstacle == GP_HOST_FUNCTION ? GP_IDLE_HOST_CALLBACK : GP_IDLE_STREAM_WAIT,
               deed, held_ns);
    }
}

static void note_delay(struct gp_account *account, const struct deed *deed, int64_t until_ns,
                       int64_t ns) {
    if (account->delays.is_wanted && account->is_steady) {
        int64_t to_ns = GP_MIN(deed->end_ns, until_ns);
        gp_delays_add(&account->delays, (struct gp_delay){deed->thread, to_ns - ns, to_ns,
                                                          gp_place_key(deed->place)});
    }
}

void gp_blame(struct gp_account *account, const struct gp_held_work *work, int64_t idle_ns) {
    struct debt debt = {account, work ? work->history : NULL, idle_ns};
    if (work) {
        const struct deed *deed = deed_of(work->history, work->move);
        charge_delay(&debt, work, deed);
        for (; debt.ns && deed && work->issued_ns != GP_NULL;
             deed = deed_of(work->history, deed->previous)) {
            int64_t owed_ns = debt.ns;
            charge_deed(&debt, deed, work->issued_ns);
            note_delay(account, deed, work->issued_ns, owed_ns - debt.ns);
        }
    }
    charge(&debt, GP_IDLE_UNKNOWN, NULL, debt.ns);
}
