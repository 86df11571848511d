// Reads /proc/PID/task/TID/syscall, and the stack that it points to.
#include "waits.h"

#include <stdio.h>
#include <sys/syscall.h>

#include "remote.h"
#include "sampler.h"

// Most shorter waits would be over before they had been read.
#define SHORTEST_WAIT_NS (200 * GP_MICROSECOND)

// One that has switched lately, and has not been looked at since.
struct gp_watched_thread {
    pid_t pid;
    pid_t tid;
    int64_t switch_ns;
    bool is_blocked;
};

#define CALL(name) \
    { SYS_##name, #name }

// clang-format off
static const struct {
    long number;
    const char *name;
} blocking_calls[] = {
    CALL(futex), CALL(read), CALL(readv), CALL(pread64), CALL(preadv), CALL(write), CALL(writev),
    CALL(pwrite64), CALL(pwritev), CALL(fsync), CALL(fdatasync), CALL(openat), CALL(close),
    CALL(ppoll), CALL(pselect6), CALL(epoll_pwait), CALL(recvfrom), CALL(recvmsg), CALL(sendto),
    CALL(sendmsg), CALL(accept), CALL(accept4), CALL(connect), CALL(nanosleep),
    CALL(clock_nanosleep), CALL(wait4), CALL(waitid), CALL(ioctl), CALL(mmap), CALL(munmap),
    CALL(madvise), CALL(flock), CALL(fcntl), CALL(semtimedop), CALL(rt_sigtimedwait),
    CALL(rt_sigsuspend), CALL(io_getevents), CALL(io_uring_enter), CALL(clone), CALL(execve),
    CALL(getdents64), CALL(newfstatat), CALL(statx), CALL(restart_syscall),
#ifdef SYS_poll
    CALL(poll), CALL(select), CALL(epoll_wait), CALL(pause), CALL(vfork),
#endif
};
// clang-format on

static void name_call(long number, char *name, size_t size) {
    snprintf(name, size, "system call %ld", number);
    for (size_t i = 0; i < GP_COUNT_OF(blocking_calls); i++) {
        if (blocking_calls[i].number == number) {
            snprintf(name, size, "%s", blocking_calls[i].name);
        }
    }
}

void gp_waits_follow(struct gp_waits *waits, const struct gp_perf_record *record) {
    if (!gp_is_switch(record) || record->tid <= 0) {
        return;
    }
    size_t position = *gp_map_at(&waits->positions, record->tid, (int64_t)waits->threads.count);
    if (position == waits->threads.count) {
        GP_PUSH(waits->threads, (struct gp_watched_thread){0});
    }
    struct gp_watched_thread *thread = &waits->threads.items[position];
    if (record->time_ns >= thread->switch_ns) {
        *thread = (struct gp_watched_thread){record->pid, record->tid, record->time_ns,
                                             gp_is_block(record)};
    }
}

// "NUMBER ARGUMENTS... SP PC", where the number is -1 in a page fault; or "running".
static struct gp_perf_record *look_at(const struct gp_watched_thread *thread) {
    struct gp_perf_record record = {GP_RECORD_WAIT, .pid = thread->pid, .tid = thread->tid,
                                    .period = thread->switch_ns};
    char *text = gp_read_text(NULL, "/proc/%d/task/%d/syscall", thread->pid, thread->tid);
    char *pc = text ? strrchr(text, ' ') : NULL;
    char *sp = pc ? memrchr(text, ' ', pc - text) : NULL;
    char call[32];
    unsigned char bytes[GP_STACK_COPY_BYTES];
    if (sp) {
        long number = strtol(text, NULL, 10);
        name_call(number, call, sizeof call);
        record.name = number < 0 ? NULL : call;
        record.stack.registers.sp = strtoull(sp, NULL, 16);
        record.stack.registers.pc = strtoull(pc, NULL, 16);
        ssize_t size = gp_read_remote(thread->tid, record.stack.registers.sp, bytes, sizeof bytes);
        record.stack.bytes = bytes;
        record.stack.size = GP_MAX(size, 0);
    }
    free(text);
    return gp_perf_record_copy(&record);
}

static void drop(struct gp_waits *waits, size_t position) {
    struct gp_watched_thread *threads = waits->threads.items;
    pid_t tid = threads[position].tid;
    threads[position] = threads[--waits->threads.count];
    gp_map_set(&waits->positions, threads[position].tid, (int64_t)position);
    gp_map_remove(&waits->positions, tid);
}

struct gp_perf_record *gp_waits_next(struct gp_waits *waits, int64_t now_ns) {
    for (size_t i = waits->threads.count; i-- > 0;) {
        struct gp_watched_thread thread = waits->threads.items[i];
        if (now_ns - thread.switch_ns >= SHORTEST_WAIT_NS) {
            drop(waits, i);
            if (thread.is_blocked) {
                return look_at(&thread);
            }
        }
    }
    return NULL;
}

void gp_waits_free(struct gp_waits *waits) {
    gp_map_free(&waits->positions);
    free(waits->threads.items);
}
