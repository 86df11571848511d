// Finds the loop in a stretch of launches, as a landmark: something that comes once an iteration.
#ifndef GPUPERF_STEPS_PATTERN_H
#define GPUPERF_STEPS_PATTERN_H

#include "steps/launches.h"

#define GP_FEWEST_ITERATIONS 3

struct gp_pattern {
    uint64_t landmark;
    bool is_context; // The landmark is a launch's context, since no symbol comes just once.
    size_t lead;     // The launches of an iteration that precede its landmark.
    size_t length;   // The launches of a typical iteration.
};

static inline uint64_t gp_launch_sign(const struct gp_launch *launch, bool is_context) {
    return is_context ? launch->context : launch->symbol;
}

// False if no sequence of kernels comes three times and makes up half of the work.
bool gp_find_pattern(const struct gp_launch *launches, size_t count, struct gp_pattern *pattern);

#endif
