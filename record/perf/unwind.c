// Applies the rules, frame after frame, until the outermost or the end of the copy.
#include "unwind.h"

#define LARGEST_FUNCTION_BYTES (16 << 10)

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
// A direct call must be to a function that holds the callee's place, or to a linkage table's jump.
static bool may_have_called(struct gp_location after, struct gp_location callee) {
    const unsigned char *code = gp_module_code(after.module, after.address - 7, 7);
    if (code && code[2] == 0xE8) {
        int32_t distance;
        memcpy(&distance, code + 3, sizeof distance);
        uint64_t target = after.address + (uint64_t)(int64_t)distance;
        const unsigned char *entry = gp_module_code(after.module, target, 7);
        return (after.module == callee.module &&
                callee.address - target < LARGEST_FUNCTION_BYTES) ||
               (entry && memmem(entry, 7, "\xFF\x25", 2));
    }
    for (size_t i = 0; code && i < 6; i++) {
        if (code[i] == 0xFF && (code[i + 1] >> 3 & 7) == 2) {
            return true;
        }
    }
    return false;
}

// /proc gives a blocked thread's stack pointer, but not its frame pointer. That points just below
// the function's return address.
static uint64_t search_for_fp(const struct walk *walk, struct gp_location location) {
    uint64_t end = walk->stack->registers.sp + walk->stack->size;
    for (uint64_t fp = walk->registers.sp; fp < end; fp += sizeof fp) {
        struct gp_location after = gp_space_locate(walk->space, word_at(walk->stack, fp + 8));
        if (after.module && may_have_called(after, location)) {
            return fp;
        }
    }
    return 0;
}
#else
static uint64_t search_for_fp(const struct walk *walk, struct gp_location location) {
    (void)walk, (void)location;
    return 0;
}
#endif

static bool step(struct walk *walk, struct gp_unwind_rule rule, bool is_innermost) {
    struct gp_registers *registers = &walk->registers;
    uint64_t frame = value_of(walk, rule.frame, 0);
    uint64_t pc = rule.return_address.base ? value_of(walk, rule.return_address, frame)
                  : is_innermost           ? GP_LINK_OF(registers)
                                           : 0;
    if (!pc || frame < registers->sp + !is_innermost) {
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
            walk->registers.fp = search_for_fp(walk, location);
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
