// How to get from a frame to its caller's. libdw reads the unwind tables, and each address's answer
// is boiled down to a rule and kept, since working it out costs a hundred times more than using it.
#ifndef GPUPERF_RECORD_PERF_UNWIND_RULES_H
#define GPUPERF_RECORD_PERF_UNWIND_RULES_H

#include "spaces.h"

enum gp_base {
    GP_BASE_NONE,
    GP_BASE_SP,
    GP_BASE_FP,
    GP_BASE_FRAME, // The caller's stack pointer, which DWARF calls the CFA.
};

// A base plus an offset, or the word that is stored there.
struct gp_operand {
    enum gp_base base;
    bool is_stored;
    int32_t offset;
};

struct gp_unwind_rule {
    struct gp_operand frame;          // With no base, the rule is beyond us.
    struct gp_operand return_address; // With none, it is still in the link register.
    struct gp_operand fp;             // With none, it is unchanged.
    uint8_t saved_bytes;              // Of the registers that were pushed after the frame pointer.
    bool is_outermost;
    bool is_signal; // The caller was interrupted, and made no call.
};

// All zeros is empty.
struct gp_unwind_rules {
    struct gp_map positions;
    GP_ARRAY(struct gp_unwind_rule) known;
};

// Code with no tables is taken to keep a frame pointer.
struct gp_unwind_rule gp_unwind_rule(struct gp_unwind_rules *rules, struct gp_location location);
void gp_unwind_rules_free(struct gp_unwind_rules *rules);

// One integer for a location, since no module is larger than a terabyte.
static inline int64_t gp_location_key(struct gp_location location) {
    return (int64_t)((uint64_t)location.module->number << 40 ^ location.address);
}

#endif
