// Recognises the few DWARF expressions that compilers and linkers write.
#include "unwind_rules.h"

#include <dwarf.h>

static const struct gp_unwind_rule by_frame_pointer = {
    .frame = {GP_BASE_FP, false, 16},
    .return_address = {GP_BASE_FRAME, true, -8},
    .fp = {GP_BASE_FRAME, true, -16},
};

static enum gp_base base_of(Dwarf_Word number) {
    return number == GP_DWARF_SP ? GP_BASE_SP : number == GP_DWARF_FP ? GP_BASE_FP : GP_BASE_NONE;
}

static struct gp_operand evaluate(const Dwarf_Op *operations, size_t count) {
    struct gp_operand operand = {0};
    for (const Dwarf_Op *next = operations; next < operations + count; next++) {
        if (next->atom == DW_OP_call_frame_cfa) {
            operand = (struct gp_operand){.base = GP_BASE_FRAME};
        } else if (next->atom == DW_OP_bregx) {
            operand = (struct gp_operand){base_of(next->number), false, (int32_t)next->number2};
        } else if (next->atom >= DW_OP_breg0 && next->atom <= DW_OP_breg31) {
            operand = (struct gp_operand){base_of(next->atom - DW_OP_breg0), false,
                                          (int32_t)next->number};
        } else if (next->atom == DW_OP_plus_uconst && !operand.is_stored) {
            operand.offset = (int32_t)((uint32_t)operand.offset + (uint32_t)next->number);
        } else if (next->atom == DW_OP_deref && !operand.is_stored) {
            operand.is_stored = true;
        } else {
            return (struct gp_operand){0};
        }
    }
    return operand;
}

// In x86's procedure linkage table, each entry of 16 bytes pushes a word part of the way through.
static struct gp_operand evaluate_frame(const Dwarf_Op *operations, size_t count,
                                        uint64_t address) {
    if (count == 9 && operations[2].atom == DW_OP_lit15 && operations[5].atom == DW_OP_ge) {
        struct gp_operand operand = evaluate(operations, 1);
        operand.offset += address % 16 >= (uint64_t)operations[4].atom - DW_OP_lit0 ? 8 : 0;
        return operand;
    }
    return evaluate(operations, count);
}

static struct gp_operand saved_register(Dwarf_Frame *frame, int number, bool *is_undefined) {
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    dwarf_frame_register(frame, number, room, &operations, &count);
    *is_undefined = !count && operations;
    struct gp_operand operand = count ? evaluate(operations, count) : (struct gp_operand){0};
    operand.is_stored = true;
    return operand;
}

static struct gp_unwind_rule work_out(struct gp_location location) {
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(location.module->cfi, location.address, &frame) != 0) {
        return by_frame_pointer;
    }
    struct gp_unwind_rule rule = {0};
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0 && count) {
        rule.frame = evaluate_frame(operations, count, location.address);
    }
    bool is_undefined;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal);
    rule.return_address = saved_register(frame, return_register, &rule.is_outermost);
    rule.fp = saved_register(frame, GP_DWARF_FP, &is_undefined);
    for (int number = 0; rule.frame.base == GP_BASE_FP && number < GP_DWARF_REGISTERS; number++) {
        struct gp_operand saved = saved_register(frame, number, &is_undefined);
        if (saved.base == GP_BASE_FRAME) {
            rule.saved_bytes = GP_MAX(rule.saved_bytes, (int64_t)rule.fp.offset - saved.offset);
        }
    }
    free(frame);
    return rule;
}

struct gp_unwind_rule gp_unwind_rule(struct gp_unwind_rules *rules, struct gp_location location) {
    if (!location.module->cfi) {
        return by_frame_pointer;
    }
    size_t position =
        *gp_map_at(&rules->positions, gp_location_key(location), (int64_t)rules->known.count);
    if (position == rules->known.count) {
        GP_PUSH(rules->known, work_out(location));
    }
    return rules->known.items[position];
}

void gp_unwind_rules_free(struct gp_unwind_rules *rules) {
    gp_map_free(&rules->positions);
    free(rules->known.items);
}
