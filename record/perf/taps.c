// Opens the events, and maps the largest rings that may be locked.
#include "taps.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LARGEST_RING (2 << 20)
#define SMALLEST_RING (16 << 10)
#define ALL_RINGS_BYTES (64 << 20)
#define USUAL_LOCK_LIMIT (512 << 10) // For each CPU: kernel.perf_event_mlock_kb.

gp_pids gp_threads_to_watch(const struct gp_scope *scope) {
    gp_pids all = {0};
    if (scope->is_system_wide || scope->command) {
        GP_PUSH(all, scope->is_system_wide ? -1 : scope->command);
        return all;
    }
    gp_pids processes = gp_scope_processes(scope);
    for (size_t i = 0; i < processes.count; i++) {
        gp_pids threads = gp_threads_of(processes.items[i]);
        for (size_t thread = 0; thread < threads.count; thread++) {
            GP_PUSH(all, threads.items[thread]);
        }
        free(threads.items);
    }
    free(processes.items);
    return all;
}

static void ask_for_samples(struct perf_event_attr *attr, const struct gp_sampling *sampling) {
    attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr->sample_id_all = attr->task = attr->comm = attr->comm_exec = true;
    attr->mmap = attr->mmap2 = sampling->on_sample != NULL;
    attr->wakeup_events = sampling->reads_python;
    if (sampling->stack_bytes) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = GP_SAMPLED_REGISTERS;
        attr->sample_stack_user = sampling->stack_bytes;
    } else if (sampling->on_sample) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_kernel = true;
    }
}

static void prepare(struct gp_taps *taps, const struct gp_scope *scope,
                    const struct gp_sampling *sampling) {
    for (size_t i = 0; i < sampling->event_count; i++) {
        struct gp_perf_event event = sampling->events[i];
        event.attr.size = sizeof event.attr;
        event.attr.inherit = !scope->is_system_wide;
        event.attr.disabled = i == 0;
        event.attr.enable_on_exec = i == 0 && scope->command;
        event.attr.use_clockid = true;
        event.attr.clockid = CLOCK_MONOTONIC;
        if (i + 1 == sampling->event_count) {
            ask_for_samples(&event.attr, sampling);
        }
        GP_PUSH(taps->events, event);
    }
}

static void close_from(struct gp_taps *taps, size_t first) {
    while (taps->fds.count > first) {
        close(taps->fds.items[--taps->fds.count]);
    }
}

// Opens all or nothing. Returns 0 or an errno.
static int open_thread(struct gp_taps *taps, pid_t tid, struct gp_perf_refusal *refusal) {
    size_t first = taps->fds.count;
    for (size_t i = 0; i < taps->cpus.count * taps->events.count; i++) {
        size_t member = i % taps->events.count;
        struct gp_perf_event *event = &taps->events.items[member];
        int fd = gp_perf_open(event, tid, taps->cpus.items[i / taps->events.count],
                              member ? taps->fds.items[taps->fds.count - member] : -1);
        if (fd < 0) {
            int cause = errno;
            *refusal = gp_perf_refusal(event, cause, taps->is_system_wide);
            close_from(taps, first);
            return cause;
        }
        GP_PUSH(taps->fds, fd);
    }
    return 0;
}

static int sampled_fd(const struct gp_taps *taps, size_t group) {
    return taps->fds.items[(group + 1) * taps->events.count - 1];
}

static void unmap_rings(struct gp_taps *taps) {
    for (size_t cpu = 0; taps->rings && cpu < taps->cpus.count; cpu++) {
        gp_perf_ring_unmap(&taps->rings[cpu]);
    }
}

static bool map_rings(struct gp_taps *taps, size_t size) {
    for (size_t cpu = 0; cpu < taps->cpus.count; cpu++) {
        if (!gp_perf_ring_map(&taps->rings[cpu], sampled_fd(taps, cpu), size)) {
            unmap_rings(taps);
            return false;
        }
    }
    return true;
}

static bool connect_rings(struct gp_taps *taps, const struct gp_sampling *sampling) {
    size_t size = sampling->ring_bytes ? sampling->ring_bytes : LARGEST_RING;
    while (size > USUAL_LOCK_LIMIT && size * taps->cpus.count > ALL_RINGS_BYTES) {
        size /= 2;
    }
    taps->rings = gp_allocate(taps->cpus.count, sizeof *taps->rings);
    for (; !map_rings(taps, size); size /= 2) {
        if (size <= GP_MAX(SMALLEST_RING, 4 * sampling->stack_bytes)) {
            return false;
        }
    }
    for (size_t cpu = 0; cpu < taps->cpus.count; cpu++) {
        int owner_fd = sampled_fd(taps, cpu);
        epoll_ctl(taps->epoll_fd, EPOLL_CTL_ADD, owner_fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
        for (size_t group = cpu + taps->cpus.count; group * taps->events.count < taps->fds.count;
             group += taps->cpus.count) {
            if (ioctl(sampled_fd(taps, group), PERF_EVENT_IOC_SET_OUTPUT, owner_fd) != 0) {
                return false;
            }
        }
    }
    return true;
}

bool gp_taps_open(struct gp_taps *taps, const struct gp_scope *scope,
                  const struct gp_sampling *sampling, struct gp_perf_refusal *refusal) {
    const struct gp_perf_event *sampled = &sampling->events[sampling->event_count - 1];
    *taps = (struct gp_taps){.cpus = gp_pmu_cpus(sampled->pmu),
                             .is_system_wide = scope->is_system_wide,
                             .epoll_fd = epoll_create1(EPOLL_CLOEXEC)};
    prepare(taps, scope, sampling);
    *refusal = gp_perf_refusal(sampled, ESRCH, false);
    gp_pids threads = gp_threads_to_watch(scope);
    int cause = 0;
    for (size_t i = 0; (!cause || cause == ESRCH) && i < threads.count; i++) {
        cause = open_thread(taps, threads.items[i], refusal);
    }
    free(threads.items);
    if ((cause && cause != ESRCH) || !taps->fds.count) {
        return false;
    }
    if (!connect_rings(taps, sampling)) {
        *refusal = gp_perf_refusal(sampled, ENOMEM, false);
        return false;
    }
    return true;
}

void gp_taps_enable(const struct gp_taps *taps, bool is_enabled) {
    for (size_t leader = 0; leader < taps->fds.count; leader += taps->events.count) {
        ioctl(taps->fds.items[leader], is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
              0);
    }
}

// A thread's event is enabled wherever the thread runs, but running only on its own CPU.
double gp_taps_running_share(const struct gp_taps *taps) {
    double enabled_ns = 0;
    double running_ns = 0;
    for (size_t group = 0; group < taps->fds.count / taps->events.count; group++) {
        uint64_t values[3];
        if (read(sampled_fd(taps, group), values, sizeof values) == sizeof values) {
            enabled_ns += (double)values[1] / (double)(taps->is_system_wide ? 1 : taps->cpus.count);
            running_ns += (double)values[2];
        }
    }
    return running_ns < enabled_ns ? running_ns / enabled_ns : 1;
}

void gp_taps_close(struct gp_taps *taps) {
    unmap_rings(taps);
    close_from(taps, 0);
    close(taps->epoll_fd);
    free(taps->rings);
    free(taps->fds.items);
    free(taps->cpus.items);
    free(taps->events.items);
}
