// Gives GPU events to the process that launched them. Their pid is only a device's number, and
// their call may be before or after them in the file, so they wait a while in a queue.
#include "chrome.h"

#define QUEUE_SIZE 1024
#define CALL_SLOTS (1 << 16)
#define MOST_CALLERS 64
// Kineto writes a call and its work within a few events of each other.
#define NEIGHBOURHOOD 8

static struct gp_call *slot_of(struct gp_launches *launches, int64_t process, int64_t correlation) {
    const uint64_t spread = 40503;
    if (!launches->calls) {
        launches->calls = gp_allocate(CALL_SLOTS, sizeof *launches->calls);
    }
    return &launches->calls[((uint64_t)correlation + (uint64_t)process * spread) % CALL_SLOTS];
}

struct gp_call *gp_find_call(struct gp_chrome *chrome, int64_t process, int64_t correlation) {
    struct gp_call *call = slot_of(&chrome->launches, process, correlation);
    bool is_it = call->position && call->process == process && call->correlation == correlation;
    return is_it && correlation != GP_NULL ? call : NULL;
}

static void remember_caller(struct gp_launches *launches, int64_t process) {
    bool is_known = process == launches->latest_caller;
    for (size_t i = 0; !is_known && i < launches->callers.count; i++) {
        is_known = launches->callers.items[i] == process;
    }
    if (!is_known && launches->callers.count < MOST_CALLERS) {
        GP_PUSH(launches->callers, process);
    }
    launches->latest_caller = process;
}

void gp_add_call(struct gp_chrome *chrome, const struct gp_event *event) {
    struct gp_builder *builder = chrome->builder;
    struct gp_launches *launches = &chrome->launches;
    const struct gp_event_facts *facts = &event->facts;
    if (launches->has_orphans) {
        gp_identify_process(builder, event->pid);
        launches->has_orphans = false;
    }
    int64_t process = gp_process_of(builder, event->pid);
    struct gp_api_row row =
        GP_ROW(api, .start = event->start, .duration = event->duration,
               .correlation = facts->correlation, .name = event->name, .result = facts->result,
               .thread = gp_thread_of(builder, process, event->tid));
    // Some versions of Kineto repeat the correlation id there, which would name a wrong operator.
    if (facts->external > 0 && facts->external != facts->correlation) {
        row.external = facts->external;
    }
    gp_write(builder->writer, process, &row);
    remember_caller(launches, process);
    *slot_of(launches, process, row.correlation) =
        (struct gp_call){process, row.correlation, event->position, row.start, row.thread, false};
}

// Correlation ids repeat between processes, so the nearest call wins; and a far one does not take
// a device from the process that has been using it.
static int64_t find_launcher(struct gp_chrome *chrome, const struct gp_event *event) {
    struct gp_launches *launches = &chrome->launches;
    if (launches->callers.count < 2) {
        return gp_known_or(launches->latest_caller, launches->latest_host);
    }
    int64_t nearest = GP_NULL;
    int64_t least_distance = INT64_MAX;
    for (size_t i = 0; i < launches->callers.count; i++) {
        const struct gp_call *call =
            gp_find_call(chrome, launches->callers.items[i], event->facts.correlation);
        if (call && llabs(call->position - event->position) < least_distance) {
            least_distance = llabs(call->position - event->position);
            nearest = call->process;
        }
    }
    int64_t owner = gp_map_get(&launches->owner_of_track, event->pid, GP_NULL);
    if (nearest != GP_NULL && (owner == GP_NULL || least_distance <= NEIGHBOURHOOD)) {
        owner = nearest;
        if (launches->owner_of_track.count < CALL_SLOTS) {
            gp_map_set(&launches->owner_of_track, event->pid, owner);
        }
    }
    return gp_known_or(owner, launches->latest_caller);
}

static void release(struct gp_chrome *chrome) {
    struct gp_launches *launches = &chrome->launches;
    const struct gp_event *event = &launches->queue[launches->released++ % QUEUE_SIZE];
    int64_t process = event->facts.process != GP_NULL
                          ? gp_process_of(chrome->builder, event->facts.process)
                          : find_launcher(chrome, event);
    if (process == GP_NULL) {
        process = gp_process_of(chrome->builder, GP_NULL);
        launches->has_orphans = true;
    }
    gp_write_work(chrome, process, event);
}

void gp_queue_work(struct gp_chrome *chrome, const struct gp_event *event) {
    struct gp_launches *launches = &chrome->launches;
    if (!launches->queue) {
        launches->queue = gp_allocate(QUEUE_SIZE, sizeof *launches->queue);
    }
    if (launches->queued - launches->released == QUEUE_SIZE) {
        release(chrome);
    }
    launches->queue[launches->queued++ % QUEUE_SIZE] = *event;
}

void gp_release_all_work(struct gp_chrome *chrome) {
    while (chrome->launches.released < chrome->launches.queued) {
        release(chrome);
    }
}
