// Marks the edges of windows, and decides which of CUPTI's records lie between them.
//
// A kernel's record does not say when it was launched, but ids rise with time. So at each edge the
// collector makes a CUDA call of its own, and that call's id parts the records before from those
// after: exactly, and without parting a launch from its work.
#include "collector.h"

// Calls that were under way as CUPTI attached have ids a little below the first one seen.
#define IDS_BETWEEN_ATTACHMENTS 4096

uint32_t windows_id(uint32_t cupti_id) {
    return cupti_id ? cupti_id + collector.windows.id_offset : 0;
}

bool windows_are_open(void) {
    return collector.windows.edge_count % 2 == 0;
}

bool windows_holds_late_id(uint32_t id) {
    return windows_are_open() && (int32_t)(id - collector.windows.opening_id) > 0;
}

// Ids wrap at 32 bits, which a window may outlast.
static int64_t widen(struct windows *windows, uint32_t id) {
    int64_t latest = windows->latest_id ? windows->latest_id : id;
    int64_t wide = latest + (int32_t)(id - (uint32_t)latest);
    windows->latest_id = wide > latest ? wide : latest;
    return wide;
}

static struct window *newest(struct windows *windows, size_t age) {
    return &windows->recent[(windows->count - 1 - age) % KEPT_WINDOWS];
}

bool windows_admit(uint32_t id, int64_t time_ns) {
    struct windows *windows = &collector.windows;
    int64_t wide = id ? widen(windows, id) : 0;
    if (!id && !time_ns) {
        return windows_are_open();
    }
    for (size_t age = 0; age < windows->count && age < KEPT_WINDOWS; age++) {
        const struct window *window = newest(windows, age);
        if (id ? wide > window->first_id : time_ns >= window->start_ns) {
            return id ? wide < window->last_id : time_ns < window->end_ns;
        }
    }
    link_count_loss(GP_LOSS_WINDOW_FORGOTTEN, windows->count > KEPT_WINDOWS);
    return false;
}

void windows_renumber(void) {
    struct windows *windows = &collector.windows;
    uint32_t cupti_id = tracing_draw_id();
    pthread_mutex_lock(&collector.harvest.lock);
    windows->latest_id += IDS_BETWEEN_ATTACHMENTS;
    windows->id_offset = (uint32_t)windows->latest_id - cupti_id;
    pthread_mutex_unlock(&collector.harvest.lock);
}

// In the harvest's lane, so that edges stay in order whichever thread makes them.
static void send_edge(struct windows *windows) {
    const struct window *window = newest(windows, 0);
    struct gp_window_message edge = {
        .start_ns = window->start_ns,
        .end_ns = windows_are_open() ? 0 : window->end_ns,
        .first_step = windows->first_step,
        .edge_count = windows->edge_count,
        .cause = windows->cause,
    };
    if (!collector.link.shared->should_stop) {
        gp_lane_send(&collector.harvest.lane, GP_OUTGOING(edge, .if_lost = GP_LOSS_DETAIL_NO_ROOM));
    }
}

// A recording that is never paused has no need to mention its one window.
void windows_begin(int64_t start_ns, enum gp_cause cause, bool is_open) {
    struct windows *windows = &collector.windows;
    windows->count = 1;
    windows->recent[0] = (struct window){INT64_MIN, is_open ? INT64_MAX : INT64_MIN, start_ns,
                                         is_open ? GP_NEVER : start_ns};
    windows->cause = is_open ? cause : GP_BY_START;
    windows->first_step = -1;
    windows->edge_count = !is_open;
    if (!is_open || cause != GP_BY_START) {
        send_edge(windows);
    }
}

static uint32_t draw_id_if_tracing(void) {
    return collector.attachment.level == LEVEL_TRACING ? windows_id(tracing_draw_id()) : 0;
}

void windows_open(enum gp_cause cause, int64_t first_step) {
    struct windows *windows = &collector.windows;
    int64_t start_ns = gp_now_ns();
    uint32_t id = draw_id_if_tracing();
    pthread_mutex_lock(&collector.harvest.lock);
    int64_t first_id = id ? widen(windows, id) : windows->latest_id;
    windows->opening_id = (uint32_t)first_id;
    windows->count++;
    *newest(windows, 0) = (struct window){first_id, INT64_MAX, start_ns, GP_NEVER};
    windows->cause = cause;
    windows->first_step = first_step;
    windows->edge_count++;
    send_edge(windows);
    pthread_mutex_unlock(&collector.harvest.lock);
}

// If CUPTI gives no id, nothing is thrown away: records that come late are better than none.
void windows_close(void) {
    struct windows *windows = &collector.windows;
    uint32_t id = draw_id_if_tracing();
    pthread_mutex_lock(&collector.harvest.lock);
    struct window *window = newest(windows, 0);
    if (id || !collector.attachment.count) {
        window->last_id = id ? widen(windows, id) : window->first_id;
    }
    windows->edge_count++;
    window->end_ns = gp_now_ns(); // Later than any thread has found it open.
    send_edge(windows);
    pthread_mutex_unlock(&collector.harvest.lock);
}
