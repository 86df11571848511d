// Lets the program's own code open and close windows: by its steps, by a range, or by
// cudaProfilerStart and Stop. The thread that meets an edge waits until that has been made, so a
// window holds exactly what the program launched in it.
#include <stdio.h>

#include "collector.h"
#include "gpuperf/step_names.h"

// Detaching and attaching again cost more than to go on tracing for this long.
#define LINGER_NS GP_SECOND

void trigger_obey(const struct gp_order *order) {
    struct trigger *trigger = &collector.trigger;
    pthread_mutex_lock(&trigger->lock);
    if (order->cause >= GP_BY_STEP && trigger->cause == GP_BY_START) {
        memcpy(trigger->name, order->trigger.name, sizeof trigger->name - 1);
        trigger->cause = order->cause;
    }
    trigger->plan = order->trigger;
    trigger->is_armed = false;
    trigger->position = -order->trigger.first_skip;
    trigger->window_count = 0;
    trigger->wish = (struct wish){.level = LEVEL_DETACHED, .until_ns = GP_NEVER};
    pthread_mutex_unlock(&trigger->lock);
}

static bool has_more_windows(const struct trigger *trigger) {
    return !trigger->plan.repeat || trigger->window_count < trigger->plan.repeat;
}

struct wish trigger_wish(bool is_armed) {
    struct trigger *trigger = &collector.trigger;
    pthread_mutex_lock(&trigger->lock);
    trigger->is_armed = is_armed && has_more_windows(trigger);
    if (!trigger->is_armed || gp_now_ns() >= trigger->wish.until_ns) {
        trigger->wish = (struct wish){.level = LEVEL_DETACHED, .until_ns = GP_NEVER};
    }
    struct wish wish = trigger->wish;
    // Only CUPTI can see cudaProfilerStart.
    if (trigger->is_armed && trigger->cause == GP_BY_PROFILER && wish.level == LEVEL_DETACHED) {
        wish.level = LEVEL_LISTENING;
    }
    pthread_mutex_unlock(&trigger->lock);
    return wish;
}

bool trigger_is_armed(void) {
    return collector.trigger.is_armed;
}

static void end_cycle(struct trigger *trigger) {
    trigger->window_count++;
    trigger->is_armed = has_more_windows(trigger);
    trigger->position = -trigger->plan.skip;
    trigger->wish = (struct wish){.level = LEVEL_TRACING, .until_ns = gp_now_ns() + LINGER_NS};
}

// These two say whether the wish has changed.

static bool end_step(struct trigger *trigger) {
    const struct gp_trigger_plan *plan = &trigger->plan;
    bool is_last = trigger->wish.is_open && plan->steps &&
                   trigger->position - plan->warmup_steps == plan->steps;
    if (is_last) {
        end_cycle(trigger);
    }
    return is_last;
}

static bool begin_step(struct trigger *trigger) {
    int64_t number = trigger->step_count++;
    if (!trigger->is_armed) {
        return false;
    }
    int64_t position = trigger->position++;
    bool opens = position == trigger->plan.warmup_steps;
    if (position == 0 || opens) {
        trigger->wish = (struct wish){LEVEL_TRACING, opens, number, GP_NEVER};
    }
    return position == 0 || opens;
}

// A step that begins inside another is part of it. One that a mark began lasts until the next.
static void begin(struct trigger *trigger, uint64_t id) {
    bool has_changed = false;
    pthread_mutex_lock(&trigger->lock);
    if (!trigger->running_id) {
        trigger->running_id = id;
        has_changed = end_step(trigger);
        has_changed |= begin_step(trigger);
    }
    pthread_mutex_unlock(&trigger->lock);
    if (has_changed) {
        steering_await_turn();
    }
}

void trigger_on_end(uint64_t id) {
    struct trigger *trigger = &collector.trigger;
    if (!id || trigger->running_id != id) {
        return;
    }
    pthread_mutex_lock(&trigger->lock);
    trigger->running_id = 0;
    bool has_changed = end_step(trigger);
    pthread_mutex_unlock(&trigger->lock);
    if (has_changed) {
        steering_await_turn();
    }
}

void trigger_on_loss(uint64_t id) {
    atomic_compare_exchange_strong(&collector.trigger.running_id, &id, 0);
}

// PyTorch appends ids to the name, which the recorder cuts off.
static bool is_named(const struct trigger *trigger, const char *text) {
    const char *ids = strstr(text, ", seq = ");
    ids = ids ? ids : strstr(text, ", op_id = ");
    char bare[GP_TRIGGER_NAME_SIZE];
    if (ids) {
        snprintf(bare, sizeof bare, "%.*s", (int)(ids - text), text);
    }
    return gp_matches_step_name(trigger->name, ids ? bare : text);
}

void trigger_on_begin(const char *text, uint64_t id) {
    struct trigger *trigger = &collector.trigger;
    enum gp_cause cause = trigger->cause;
    if (text && (cause == GP_BY_STEP || (cause == GP_BY_RANGE && id)) && is_named(trigger, text)) {
        begin(trigger, id);
    }
}

void trigger_on_profiler_call(bool starts) {
    const uint64_t id = UINT64_MAX; // No range has it.
    if (starts) {
        begin(&collector.trigger, id);
    } else {
        trigger_on_end(id);
    }
}
