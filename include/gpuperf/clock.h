// The one clock that every recorded time is on.
#ifndef GPUPERF_CLOCK_H
#define GPUPERF_CLOCK_H

#include <stdint.h>
#include <time.h>

#define GP_MICROSECOND INT64_C(1000)
#define GP_MILLISECOND INT64_C(1000000)
#define GP_SECOND INT64_C(1000000000)

static inline int64_t gp_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * GP_SECOND + now.tv_nsec;
}

static inline int64_t gp_now_ns(void) {
    return gp_clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec gp_timespec(int64_t ns) {
    return (struct timespec){.tv_sec = ns / GP_SECOND, .tv_nsec = ns % GP_SECOND};
}

#endif
