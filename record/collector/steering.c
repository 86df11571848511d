// Decides, from the recorder's order and the program's trigger, what the collector should be doing.
#include <errno.h>

#include "collector.h"

#define WAIT_FOR_ORDER_NS (2 * GP_SECOND)
#define WAIT_FOR_TURN_NS (10 * GP_SECOND)

static struct gp_order_box *box(void) {
    return &collector.link.shared->orders;
}

static void take_order(struct steering *steering) {
    uint32_t serial = steering->serial;
    if (gp_take_order(box(), &steering->order, &serial)) {
        steering->serial = serial;
        trigger_obey(&steering->order);
    }
}

static int64_t next_change_ns(const struct gp_order *order, int64_t now_ns) {
    const int64_t times[] = {order->attach_ns, order->open_ns, order->close_ns, order->detach_ns};
    int64_t next_ns = GP_NEVER;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        next_ns = times[i] > now_ns && times[i] < next_ns ? times[i] : next_ns;
    }
    return next_ns;
}

static struct wish make_wish(const struct gp_order *order) {
    int64_t now_ns = gp_now_ns();
    bool is_due = order->open_ns <= now_ns && now_ns < order->close_ns;
    bool is_attached = order->attach_ns <= now_ns && now_ns < order->detach_ns;
    struct wish wish = {is_attached ? LEVEL_TRACING : LEVEL_DETACHED, is_due, -1, GP_NEVER};
    if (order->cause >= GP_BY_STEP) {
        wish = trigger_wish(is_due);
    }
    int64_t change_ns = next_change_ns(order, now_ns);
    wish.until_ns = change_ns < wish.until_ns ? change_ns : wish.until_ns;
    return wish;
}

// Only a recording with windows waits for its first order. Without one it stays dormant.
void steering_begin(int64_t start_ns) {
    struct steering *steering = &collector.steering;
    bool awaits_order = collector.link.flags & GP_COLLECT_IN_WINDOWS;
    int64_t end_ns = awaits_order ? 0 : GP_NEVER;
    steering->order = (struct gp_order){.close_ns = end_ns, .detach_ns = end_ns};
    for (int64_t deadline_ns = gp_now_ns() + WAIT_FOR_ORDER_NS;
         awaits_order && !steering->serial && gp_now_ns() < deadline_ns; take_order(steering)) {
        gp_await_ring(&box()->doorbell, 0, deadline_ns);
    }
    windows_begin(start_ns, steering->order.cause, make_wish(&steering->order).is_open);
    if (awaits_order) {
        flusher_start();
    }
}

static enum gp_collector_state state_of(const struct wish *wish) {
    const struct attachment *attachment = &collector.attachment;
    if (windows_are_open()) {
        return GP_STATE_RECORDING;
    }
    if (attachment->is_draining) {
        return GP_STATE_FINISHING;
    }
    if (trigger_is_armed()) {
        return GP_STATE_ARMED;
    }
    if (wish->level == LEVEL_TRACING) {
        return GP_STATE_WARMING;
    }
    if (attachment->level != LEVEL_TRACING) {
        return GP_STATE_DORMANT;
    }
    return attachment->obstacle ? GP_STATE_ATTACHED : GP_STATE_DETACHING;
}

// Whoever waits for an edge goes on as soon as that is made, and before the draining.
int64_t steering_turn(void) {
    struct steering *steering = &collector.steering;
    uint32_t asked = steering->asked;
    take_order(steering);
    struct wish wish = {.level = LEVEL_DETACHED, .until_ns = GP_NEVER};
    if (link_is_open()) {
        wish = make_wish(&steering->order);
    }
    if (!wish.is_open && windows_are_open()) {
        windows_close();
        attachment_on_window_closed();
    }
    attachment_attach(wish.level);
    // Attaching takes a while, and the window's time may have passed.
    if (wish.is_open && !windows_are_open() && gp_now_ns() < wish.until_ns) {
        if (collector.attachment.level == LEVEL_TRACING) {
            flusher_count_dropped();
        }
        windows_open(steering->order.cause, wish.first_step);
    }
    if (atomic_exchange(&steering->served, asked) != asked) {
        gp_ring(&steering->served_bell);
    }
    int64_t again_ns = attachment_wind_down(wish.level == LEVEL_DETACHED);
    box()->state = state_of(&wish);
    box()->obeyed_serial = steering->serial;
    return again_ns < wish.until_ns ? again_ns : wish.until_ns;
}

void steering_on_injection(void) {
    struct attachment *attachment = &collector.attachment;
    bool is_loaded = tracing_load();
    pthread_mutex_lock(&collector.steering.lock);
    attachment->is_possible = is_loaded;
    attachment->is_in_injection = true;
    threads_begin_stage();
    if (is_loaded && !flusher_start()) {
        link_notice("no-cupti", true, "tracing could not start: no thread could be created");
        attachment->is_possible = false;
    }

    if (collector.flusher.is_running) {
        steering_turn();
    }
    collector.link.shared->is_tracing_cuda = attachment->is_possible;
    threads_end_stage(TRACING_STAGE);
    attachment->is_in_injection = false;
    pthread_mutex_unlock(&collector.steering.lock);
    gp_ring(&box()->doorbell);
    threads_begin_stage();
}

void steering_await_turn(void) {
    struct steering *steering = &collector.steering;
    int saved_errno = errno;
    uint32_t ticket = ++steering->asked;
    int64_t deadline_ns = gp_now_ns() + WAIT_FOR_TURN_NS;
    gp_ring(&box()->doorbell);
    for (uint32_t heard = steering->served_bell;
         (int32_t)(steering->served - ticket) < 0 && collector.flusher.is_running &&
         gp_now_ns() < deadline_ns;
         heard = steering->served_bell) {
        gp_await_ring(&steering->served_bell, heard, deadline_ns);
    }
    errno = saved_errno;
}

void steering_catch_up(void) {
    if (link_is_open() && !collector.flusher.has_started && box()->serial && flusher_start()) {
        steering_await_turn();
    }
}
