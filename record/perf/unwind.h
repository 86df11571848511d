// Finds the callers in a copy of a thread's stack.
#ifndef GPUPERF_RECORD_PERF_UNWIND_H
#define GPUPERF_RECORD_PERF_UNWIND_H

#include "unwind_rules.h"

#define GP_MOST_NATIVE_FRAMES 256

struct gp_native_stack {
    size_t count;
    bool is_cut; // It has further callers, which were not found.
    struct gp_location locations[GP_MOST_NATIVE_FRAMES]; // Innermost first, each within its call.
};

void gp_unwind(struct gp_unwind_rules *rules, const struct gp_space *space,
               const struct gp_user_stack *stack, struct gp_native_stack *found);

#endif
