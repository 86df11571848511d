// Sums of values that come from a file, and so could be large enough to overflow.
#ifndef GPUPERF_REPORT_ARITHMETIC_H
#define GPUPERF_REPORT_ARITHMETIC_H

#include <stdint.h>

static inline int64_t gp_add_capped(int64_t a, int64_t b) {
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum)) {
        return b < 0 ? -INT64_MAX : INT64_MAX;
    }
    return sum;
}

#endif
