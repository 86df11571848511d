// Integer arithmetic that the hot loops share.
#ifndef GPUPERF_REPORT_ARITHMETIC_H
#define GPUPERF_REPORT_ARITHMETIC_H

#include <stdint.h>

// Multiplying by this and keeping the top bits spreads ids that count up, at any stride, over a
// table with hardly a collision.
#define GP_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

// For sums of values that come from a file, and so could be large enough to overflow.
static inline int64_t gp_add_capped(int64_t a, int64_t b) {
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum)) {
        return b < 0 ? -INT64_MAX : INT64_MAX;
    }
    return sum;
}

#endif
