// Applies the rules, frame after frame, until the outermost or the end of the copy.
#include "unwind.h"

struct walk {
    struct gp_unwind_rules *rules;
    const struct gp_space *space;
    const struct gp_user_stack *stack;
    struct gp_registers registers;
};

// 0 outside the copy.
static uint64_t word_at(const struct gp_user_stack *stack, uint64_t address) {
    uint64_t word = 0;
    uint64_t offset = address - stack->registers.sp;
    if (offset < stack->size && stack->size - offset >= sizeof word) {
        memcpy(&word, (const char *)stack->bytes + offset, sizeof word);
    }
    return word;
}

static uint64_t value_of(const struct walk *walk, struct gp_operand operand, uint64_t frame) {
    uint64_t base = operand.base == GP_BASE_SP      ? walk->registers.sp
                    : operand.base == GP_BASE_FP    ? walk->registers.fp
                    : operand.base == GP_BASE_FRAME ? frame
                                                    : 0;
    uint64_t address = base ? base + (uint64_t)(int64_t)operand.offset : 0;
    return operand.is_stored ? word_at(walk->stack, address) : address;
}

#ifdef __x86_64__
#define PROLOGUE_BYTES 64

// The function that the instruction before the address calls; 0 if that is not a direct call, or
// UINT64_MAX if it is no call.
static uint64_t target_of_call(struct gp_location after) {
    const unsigned char *code =
        after.module ? gp_module_code(after.module, after.address - 7, 7) : NULL;
    if (code && code[2] == 0xE8) {
        int32_t distance;
        memcpy(&distance, code + 3, sizeof distance);
        return after.address + (uint64_t)(int64_t)distance;
    }
    for (size_t i = 0; code && i < 6; i++) {
        if (code[i] == 0xFF && (code[i + 1] >> 3 & 7) == 2) {
            return 0;
        }
    }
    return UINT64_MAX;
}

// What the function's first "sub $N, %rsp" takes.
static uint64_t size_of_locals(struct gp_location location, uint64_t start) {
    size_t size = GP_MIN(location.address - start, PROLOGUE_BYTES);
    const unsigned char *code = gp_module_code(location.module, start, size + 8);
    for (size_t i = 0; code && i < size; i++) {
        bool is_short = memcmp(code + i, "\x48\x83\xEC", 3) == 0;
        if (is_short || memcmp(code + i, "\x48\x81\xEC", 3) == 0) {
            uint32_t bytes = 0;
            memcpy(&bytes, code + i + 3, is_short ? 1 : sizeof bytes);
            return bytes;
        }
    }
    return 0;
}

// /proc gives a blocked thread's stack pointer, but not its frame pointer, which points just below
// the return address. That is where the prologue puts it, unless the frame has grown since. A stack
// is littered with old return addresses, so elsewhere only a call of this very function will do.
static uint64_t search_for_fp(const struct walk *walk, struct gp_location location,
                              struct gp_unwind_rule rule) {
    uint64_t start = gp_module_function_start(location.module, location.address);
    if (!start) {
        return 0;
    }
    uint64_t least = walk->registers.sp + rule.saved_bytes + size_of_locals(location, start);
    uint64_t end = walk->stack->registers.sp + walk->stack->size;
    for (uint64_t fp = least; fp < end; fp += sizeof fp) {
        struct gp_location after = gp_space_locate(walk->space, word_at(walk->stack, fp + 8));
        uint64_t target = target_of_call(after);
        if (fp == least ? target != UINT64_MAX
                        : after.module == location.module && target == start) {
            return fp;
        }
    }
    return 0;
}
#else
static uint64_t search_for_fp(const struct walk *walk, struct gp_location location,
                              struct gp_unwind_rule rule) {
    (void)walk, (void)location, (void)rule;
    return 0;
}
#endif

static bool step(struct walk *walk, struct gp_unwind_rule rule, bool is_innermost) {
    struct gp_registers *registers = &walk->registers;
    uint64_t frame = value_of(walk, rule.frame, 0);
    uint64_t pc = rule.return_address.base ? value_of(walk, rule.return_address, frame)
                                           : GP_LINK_OF(registers);
    if (!pc || (!rule.return_address.base && !is_innermost) ||
        frame < registers->sp + !is_innermost) {
        return false;
    }
    // In an epilogue the tables still name the slot that the register has been restored from.
    struct gp_operand slot = {rule.fp.base, false, rule.fp.offset};
    if (rule.fp.base && value_of(walk, slot, frame) >= registers->sp) {
        registers->fp = value_of(walk, rule.fp, frame);
    }
    registers->sp = frame;
    registers->pc = pc & GP_CODE_ADDRESS_MASK;
    return true;
}

static void walk_copy(struct walk *walk, struct gp_native_stack *found) {
    for (bool is_after_call = false; found->count < GP_MOST_NATIVE_FRAMES;) {
        struct gp_location location =
            gp_space_locate(walk->space, walk->registers.pc - is_after_call);
        if (!location.module) {
            return;
        }
        found->locations[found->count++] = location;
        struct gp_unwind_rule rule = gp_unwind_rule(walk->rules, location);
        if (rule.is_outermost) {
            found->is_cut = false;
            return;
        }
        if (rule.frame.base == GP_BASE_FP && !walk->registers.fp && !walk->stack->registers.fp) {
            walk->registers.fp = search_for_fp(walk, location, rule);
        }
        if (!step(walk, rule, found->count == 1)) {
            return;
        }
        is_after_call = !rule.is_signal;
    }
}

static void follow_chain(const struct walk *walk, struct gp_native_stack *found) {
    bool is_in_user_space = false;
    for (size_t i = 0; i < walk->stack->chain_count && found->count < GP_MOST_NATIVE_FRAMES; i++) {
        uint64_t address = walk->stack->chain[i];
        if (address >= PERF_CONTEXT_MAX) {
            is_in_user_space = address == PERF_CONTEXT_USER;
        } else if (is_in_user_space) {
            struct gp_location location =
                gp_space_locate(walk->space, address - (found->count > 0));
            if (!location.module) {
                return;
            }
            found->locations[found->count++] = location;
        }
    }
}

void gp_unwind(struct gp_unwind_rules *rules, const struct gp_space *space,
               const struct gp_user_stack *stack, struct gp_native_stack *found) {
    struct walk walk = {rules, space, stack, stack->registers};
    found->count = 0;
    found->is_cut = stack->registers.pc;
    if (stack->registers.pc) {
        walk_copy(&walk, found);
    } else {
        follow_chain(&walk, found);
    }
}
