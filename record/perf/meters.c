// Opens a thread's own events, and reads what they have added.
#include "meters.h"

#include <sys/ioctl.h>
#include <unistd.h>

// By then its last report has been written.
#define KEPT_AFTER_END_NS GP_SECOND

struct dial {
    int fd; // Or -1.
    bool leads;
    struct gp_reading handed_out;
};

struct gp_meter {
    pid_t pid;
    pid_t tid;
    size_t root;
    int64_t read_ns;
    int64_t ended_ns;   // When its thread was first missed, or 0.
    struct dial *dials; // For each event.
};

static void enable_meter(const struct gp_meters *meters, const struct gp_meter *meter,
                         bool is_enabled) {
    for (size_t i = 0; i < meters->events->count; i++) {
        if (meter->dials[i].leads) {
            ioctl(meter->dials[i].fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                  0);
        }
    }
}

static void open_meter(struct gp_meters *meters, pid_t pid, pid_t tid, size_t root) {
    struct gp_meter meter = {pid, tid, root, gp_now_ns(),
                             .dials = gp_allocate(meters->events->count, sizeof *meter.dials)};
    int leader_fd = -1;
    for (size_t i = 0; i < meters->events->count; i++) {
        struct gp_perf_event event = meters->events->items[i];
        leader_fd = event.is_member ? leader_fd : -1;
        event.attr.inherit = event.attr.inherit_stat = event.attr.enable_on_exec = false;
        event.attr.disabled = leader_fd < 0;
        int fd = meters->is_metered[i] ? gp_perf_open(&event, tid, -1, leader_fd) : -1;
        meter.dials[i] = (struct dial){.fd = fd, .leads = fd >= 0 && leader_fd < 0};
        leader_fd = leader_fd < 0 ? fd : leader_fd;
    }
    enable_meter(meters, &meter, true);
    gp_map_set(&meters->positions, tid, (int64_t)meters->open.count);
    GP_PUSH(meters->open, meter);
}

static void close_meter(struct gp_meters *meters, size_t position) {
    struct gp_meter *meter = &meters->open.items[position];
    for (size_t i = 0; i < meters->events->count; i++) {
        if (meter->dials[i].fd >= 0) {
            close(meter->dials[i].fd);
        }
    }
    free(meter->dials);
    pid_t tid = meter->tid;
    *meter = meters->open.items[--meters->open.count];
    gp_map_set(&meters->positions, meter->tid, (int64_t)position);
    gp_map_remove(&meters->positions, tid);
}

void gp_meters_follow(struct gp_meters *meters, const struct gp_lineage *lineage, int64_t now_ns) {
    // Most descriptors are left for the rest of the recorder.
    size_t most = (size_t)sysconf(_SC_OPEN_MAX) / 4 / meters->events->count;
    for (size_t i = 0; i < lineage->living.capacity; i++) {
        const struct gp_map_slot *slot = &lineage->living.slots[i];
        if (slot->used && !gp_map_find(&meters->positions, slot->key) &&
            meters->open.count < most) {
            open_meter(meters, (pid_t)slot->value, (pid_t)slot->key,
                       gp_map_get(&lineage->ancestors, slot->key, 0));
        }
    }
    for (size_t i = meters->open.count; i-- > 0;) {
        struct gp_meter *meter = &meters->open.items[i];
        if (gp_map_find(&lineage->living, meter->tid)) {
            meter->ended_ns = 0;
        } else if (!meter->ended_ns) {
            meter->ended_ns = now_ns;
        } else if (now_ns - meter->ended_ns > KEPT_AFTER_END_NS) {
            close_meter(meters, i);
        }
    }
}

void gp_meters_read(struct gp_meters *meters, gp_meter_reader *take, void *context) {
    for (size_t i = 0; i < meters->open.count; i++) {
        struct gp_meter *meter = &meters->open.items[i];
        int64_t now_ns = gp_now_ns();
        for (size_t event = 0; event < meters->events->count; event++) {
            struct dial *dial = &meter->dials[event];
            struct gp_reading total;
            if (dial->fd < 0 || read(dial->fd, &total, sizeof total) != sizeof total ||
                total.enabled_ns == dial->handed_out.enabled_ns) {
                continue;
            }
            struct gp_thread_report part = {event, meter->pid, meter->tid, now_ns,
                                            gp_reading_less(total, dial->handed_out)};
            dial->handed_out = total;
            take(context, &part, meter->root, meter->read_ns);
        }
        meter->read_ns = now_ns;
    }
}

void gp_meters_enable(struct gp_meters *meters, bool is_enabled) {
    for (size_t i = 0; i < meters->open.count; i++) {
        struct gp_meter *meter = &meters->open.items[i];
        enable_meter(meters, meter, is_enabled);
        meter->read_ns = is_enabled ? gp_now_ns() : meter->read_ns;
    }
}

struct gp_reading gp_meters_settle(struct gp_meters *meters, pid_t tid, size_t event) {
    const int64_t *position = gp_map_find(&meters->positions, tid);
    if (!position) {
        return (struct gp_reading){0};
    }
    struct dial *dial = &meters->open.items[*position].dials[event];
    struct gp_reading handed_out = dial->handed_out;
    if (dial->fd >= 0) {
        close(dial->fd);
    }
    *dial = (struct dial){.fd = -1};
    return handed_out;
}

void gp_meters_close(struct gp_meters *meters) {
    while (meters->open.count) {
        close_meter(meters, meters->open.count - 1);
    }
    free(meters->open.items);
    gp_map_free(&meters->positions);
}
