// perf_event_open, and the meanings of its errors.
#include "open.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../scope.h"
#include "gpuperf/kinds.h"

static int open_attr(struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd) {
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

// These would count nothing in user space, and 0 would be a wrong answer.
static bool happens_in_kernel(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_TRACEPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

// A tracepoint is not: it may be a probe in user space.
static bool is_always_zero(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_SOFTWARE && happens_in_kernel(attr) && attr->exclude_kernel;
}

int gp_perf_open(struct gp_perf_event *event, pid_t tid, int cpu, int leader_fd) {
    if (event->is_missing || is_always_zero(&event->attr)) {
        errno = ENOENT;
        return -1;
    }
    int fd = open_attr(&event->attr, tid, cpu, leader_fd);
    if (fd >= 0 || errno != EACCES || event->has_level || happens_in_kernel(&event->attr)) {
        return fd;
    }
    struct perf_event_attr attr = event->attr;
    attr.exclude_kernel = attr.exclude_hv = true;
    fd = open_attr(&attr, tid, cpu, leader_fd);
    if (fd >= 0) {
        event->attr = attr;
    } else if (errno == EINVAL) {
        errno = EACCES; // Its PMU cannot tell user space from the kernel.
    }
    return fd;
}

#define SAY(refusal, ...) snprintf((refusal)->remedy, sizeof(refusal)->remedy, __VA_ARGS__)

static void explain_denial(struct gp_perf_refusal *refusal, const struct gp_perf_event *event,
                           int cause, bool is_system_wide) {
    char *setting = gp_read_text(NULL, "/proc/sys/kernel/perf_event_paranoid");
    long paranoid = setting ? strtol(setting, NULL, 10) : -1;
    free(setting);
    bool needs_kernel = happens_in_kernel(&event->attr) || *event->pmu ||
                        (event->has_level && !event->attr.exclude_kernel);
    int needed = is_system_wide ? 0 : needs_kernel ? 1 : 2;
    refusal->status = GP_NOT_PERMITTED;
    if (cause == EACCES && paranoid > needed) {
        SAY(refusal,
            "kernel.perf_event_paranoid is %ld; run 'sudo sysctl kernel.perf_event_paranoid=%d', "
            "or "
            "give gpuperf CAP_PERFMON",
            paranoid, needed);
    } else if (cause == EACCES) {
        SAY(refusal, "the process is another user's, or a security policy forbids it; run gpuperf "
                     "as its owner or as root");
    } else {
        SAY(refusal,
            "a seccomp filter or security policy forbids perf_event_open; start a container "
            "with --cap-add PERFMON");
    }
}

static bool has_core_pmu(void) {
    gp_pmu_names intel_or_amd = gp_pmu_list("cpu*");
    gp_pmu_names arm = gp_pmu_list("armv*");
    bool has = intel_or_amd.count || arm.count;
    gp_pmu_names_free(&intel_or_amd);
    gp_pmu_names_free(&arm);
    return has;
}

struct gp_perf_refusal gp_perf_refusal(const struct gp_perf_event *event, int cause,
                                       bool is_system_wide) {
    struct gp_perf_refusal refusal = {.status = GP_NOT_SUPPORTED};
    unsigned type = event->attr.type;
    bool is_of_core =
        type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
    if (event->is_missing && type == PERF_TYPE_TRACEPOINT) {
        SAY(&refusal, "%s/kernel/tracing shows no such tracepoint; mount tracefs, and run as root",
            gp_sysfs());
    } else if (event->is_missing) {
        SAY(&refusal, "this machine has no PMU named %s; see %s/bus/event_source/devices",
            event->pmu, gp_sysfs());
    } else if (is_always_zero(&event->attr)) {
        SAY(&refusal, "it happens only in the kernel; leave out :u");
    } else if (cause == EACCES || cause == EPERM) {
        explain_denial(&refusal, event, cause, is_system_wide);
    } else if (cause == EMFILE || cause == ENFILE || cause == ENOMEM) {
        refusal.status = GP_NOT_PERMITTED;
        SAY(&refusal, cause == ENOMEM ? "there is too little locked memory for its buffers; raise "
                                        "ulimit -l or kernel.perf_event_mlock_kb"
                                      : "there are too few descriptors; raise ulimit -n");
    } else if (cause == ESRCH) {
        SAY(&refusal, "the process has ended");
    } else if (cause == ENOSYS) {
        SAY(&refusal, "this kernel or sandbox has no perf events; use one with CONFIG_PERF_EVENTS");
    } else if (is_of_core && !has_core_pmu()) {
        SAY(&refusal, "this machine shows no hardware counters, as most virtual ones do not; use "
                      "bare metal, enable the guest's PMU, or count task-clock or page-faults");
    } else if (event->is_member && cause == EINVAL) {
        SAY(&refusal, "it does not fit in its group; make the group smaller");
    } else {
        SAY(&refusal, "this CPU or kernel does not offer it (%s); see %s/bus/event_source/devices",
            strerror(cause), gp_sysfs());
    }
    return refusal;
}

void gp_note_refusal(struct gp_journal *journal, const char *what,
                     const struct gp_perf_refusal *refusal) {
    bool is_forbidden = strcmp(refusal->status, GP_NOT_PERMITTED) == 0;
    gp_journal_notice(journal, GP_NULL, GP_NULL, is_forbidden ? "not-permitted" : "not-supported",
                      false, "%s: %s: %s", what, refusal->status, refusal->remedy);
}
