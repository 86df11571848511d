// Works out which of the events a thread can count for itself, and lists them for the collector.
#include <stdio.h>
#include <unistd.h>

#include "../messages.h"
#include "counters.h"
#include "open.h"

// Tries it on this thread, which also settles whether it may count in the kernel.
static bool is_countable(struct gp_perf_event *event) {
    event->attr.disabled = true;
    event->attr.sample_period = event->attr.precise_ip = 0;
    int fd = gp_pmu_has(event->pmu, "cpumask") ? -1 : gp_perf_open(event, 0, -1, -1);
    return fd >= 0 && close(fd) == 0;
}

static void append_event(struct gp_buffer *list, const gp_perf_events *events, size_t position,
                         bool leads) {
    struct gp_range_event sent = {(uint32_t)position, leads, {0}};
    unsigned char bytes[sizeof sent];
    memcpy(sent.attr, &events->items[position].attr, sizeof sent.attr);
    memcpy(bytes, &sent, sizeof bytes);
    for (size_t i = 0; i < sizeof sent; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bytes[i]);
        gp_buffer_append(list, digits, 2);
    }
}

// Software events need no counter, and so can form one group, which one system call reads.
void gp_counters_export(const struct gp_host_options *options) {
    unsetenv(GP_EVENTS_VARIABLE);
    if (!*options->events || gp_is_attached(options)) {
        return;
    }
    gp_perf_events events = {0};
    gp_perf_parse(options->events, &events, &(struct gp_error){0});
    struct gp_buffer hardware = {0};
    struct gp_buffer software = {0};
    bool needs_leader = true;
    for (size_t i = 0; i < events.count; i++) {
        needs_leader |= !events.items[i].is_member;
        if (!is_countable(&events.items[i])) {
            continue;
        }
        if (events.items[i].attr.type == PERF_TYPE_SOFTWARE) {
            events.items[i].attr.pinned = false;
            append_event(&software, &events, i, !software.size);
        } else {
            append_event(&hardware, &events, i, needs_leader);
            needs_leader = false;
        }
    }
    gp_buffer_append(&software, hardware.bytes, hardware.size);
    gp_buffer_append(&software, "", 1);
    setenv(GP_EVENTS_VARIABLE, (const char *)software.bytes, true);
    free(software.bytes);
    free(hardware.bytes);
    free(events.items);
}
