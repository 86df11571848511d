// Counts the events of -e for each NVTX range. A thread opens counters of its own at its first
// range, and reads them as each begins and ends.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector.h"
#include "gpuperf/schema.h"

#define MOST_OPEN_RANGES 64

struct own_counter {
    int fd;
    uint64_t id;
    uint32_t event;
    size_t group_size; // If it leads one.
};

struct counted_range {
    uint64_t id;
    const void *domain;
    int depth; // How many counted, pushed ranges of its domain are around it.
    bool is_pushed;
    struct gp_range_count at_start[];
};

struct thread_counters {
    size_t count;
    struct own_counter own[GP_MOST_RANGE_EVENTS];
    size_t range_count;
    char *ranges; // Each is as large as `count` makes it.
};

static bool read_event(const char **digits, struct gp_range_event *event) {
    if (strnlen(*digits, 2 * sizeof *event) < 2 * sizeof *event) {
        return false;
    }
    for (size_t i = 0; i < sizeof *event; i++, *digits += 2) {
        ((unsigned char *)event)[i] = strtoul((char[]){(*digits)[0], (*digits)[1], 0}, NULL, 16);
    }
    return true;
}

static void open_own(struct thread_counters *counters, const char *digits) {
    struct own_counter *leader = NULL;
    for (struct gp_range_event event;
         counters->count < GP_MOST_RANGE_EVENTS && read_event(&digits, &event);) {
        struct perf_event_attr attr = {0};
        memcpy(&attr, event.attr, sizeof event.attr);
        leader = event.leads ? NULL : leader;
        attr.size = sizeof event.attr;
        attr.disabled = !leader;
        attr.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        struct own_counter *own = &counters->own[counters->count];
        own->event = event.position;
        own->fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader ? leader->fd : -1,
                               PERF_FLAG_FD_CLOEXEC);
        if (own->fd < 0) {
            link_notice("range-counts", false,
                        "some ranges lack counts, since their threads could not open counters: %s",
                        strerror(errno));
            continue;
        }
        ioctl(own->fd, PERF_EVENT_IOC_ID, &own->id);
        leader = leader ? leader : own;
        leader->group_size++;
        counters->count++;
    }
    for (size_t i = 0; i < counters->count; i += counters->own[i].group_size) {
        ioctl(counters->own[i].fd, PERF_EVENT_IOC_ENABLE, 0);
    }
}

static size_t range_size(const struct thread_counters *counters) {
    return sizeof(struct counted_range) + counters->count * sizeof(struct gp_range_count);
}

static struct counted_range *range_at(const struct thread_counters *counters, size_t position) {
    return (struct counted_range *)(counters->ranges + position * range_size(counters));
}

// NULL if there is nothing to count.
static struct thread_counters *own_counters(void) {
    struct thread_state *thread = &this_thread;
    if (!thread->has_tried_counters) {
        thread->has_tried_counters = true;
        const char *digits = getenv(GP_EVENTS_VARIABLE);
        struct thread_counters *counters = digits ? calloc(1, sizeof *counters) : NULL;
        if (counters) {
            open_own(counters, digits);
            size_t size = MOST_OPEN_RANGES * range_size(counters);
            // Touched now, so that its page faults are in no range.
            if ((counters->ranges = malloc(size))) {
                explicit_bzero(counters->ranges, size);
            }
        }
        thread->counters = counters;
    }
    return thread->counters && thread->counters->ranges ? thread->counters : NULL;
}

// The program may have closed the descriptor, and have a file of its own under that number.
static bool is_still_ours(const struct own_counter *own) {
    uint64_t id;
    return ioctl(own->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == own->id;
}

// A count that cannot be read is GP_NULL.
static void read_counts(const struct thread_counters *counters, struct gp_range_count *counts) {
    for (size_t first = 0; first < counters->count; first += counters->own[first].group_size) {
        const struct own_counter *leader = &counters->own[first];
        struct {
            int64_t count, enabled_ns, running_ns, values[GP_MOST_RANGE_EVENTS];
        } group = {0};
        bool is_read = is_still_ours(leader) && read(leader->fd, &group, sizeof group) > 0 &&
                       (size_t)group.count == leader->group_size;
        for (size_t i = 0; i < leader->group_size; i++) {
            counts[first + i] =
                (struct gp_range_count){leader[i].event, is_read ? group.values[i] : GP_NULL,
                                        group.enabled_ns, group.running_ns};
        }
    }
}

static void forget(struct thread_counters *counters, size_t position) {
    memmove(range_at(counters, position), range_at(counters, position + 1),
            (--counters->range_count - position) * range_size(counters));
}

// A start/end range that ends on another thread stays here until its room is needed.
static bool make_room(struct thread_counters *counters) {
    for (size_t i = 0; counters->range_count == MOST_OPEN_RANGES && i < MOST_OPEN_RANGES; i++) {
        if (!range_at(counters, i)->is_pushed) {
            forget(counters, i);
        }
    }
    return counters->range_count < MOST_OPEN_RANGES;
}

static int depth_in(const struct thread_counters *counters, const void *domain) {
    int depth = 0;
    for (size_t i = 0; i < counters->range_count; i++) {
        depth += range_at(counters, i)->is_pushed && range_at(counters, i)->domain == domain;
    }
    return depth;
}

void counters_begin(uint64_t id, bool is_pushed, const void *domain) {
    int saved_errno = errno;
    struct thread_counters *counters = own_counters();
    if (counters && make_room(counters)) {
        struct counted_range *range = range_at(counters, counters->range_count);
        *range = (struct counted_range){id, domain, depth_in(counters, domain), is_pushed};
        counters->range_count++;
        read_counts(counters, range->at_start);
    }
    errno = saved_errno;
}

static void send_counts(const struct thread_counters *counters, const struct counted_range *range,
                        int64_t end_ns) {
    struct gp_range_count counts[GP_MOST_RANGE_EVENTS];
    read_counts(counters, counts);
    for (size_t i = 0; i < counters->count; i++) {
        const struct gp_range_count *start = &range->at_start[i];
        if (counts[i].value != GP_NULL && start->value != GP_NULL) {
            struct gp_range_count_message message = {range->id,
                                                     end_ns,
                                                     range->depth,
                                                     {start->event, counts[i].value - start->value,
                                                      counts[i].enabled_ns - start->enabled_ns,
                                                      counts[i].running_ns - start->running_ns}};
            link_send(GP_OUTGOING(message, .if_lost = GP_LOSS_DETAIL_NO_ROOM));
        }
    }
}

void counters_end(uint64_t id, int64_t end_ns) {
    struct thread_counters *counters = this_thread.counters;
    for (size_t i = counters ? counters->range_count : 0; i-- > 0;) {
        if (range_at(counters, i)->id == id) {
            int saved_errno = errno;
            send_counts(counters, range_at(counters, i), end_ns);
            forget(counters, i);
            errno = saved_errno;
            return;
        }
    }
}

void counters_close(void) {
    struct thread_counters *counters = this_thread.counters;
    for (size_t i = 0; counters && i < counters->count; i++) {
        if (is_still_ours(&counters->own[i])) {
            close(counters->own[i].fd);
        }
    }
    if (counters) {
        free(counters->ranges);
        free(counters);
    }
    this_thread.counters = NULL;
    this_thread.has_tried_counters = false;
}
