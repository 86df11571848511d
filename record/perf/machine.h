// What unwinding needs to know of this processor.
#ifndef GPUPERF_RECORD_PERF_MACHINE_H
#define GPUPERF_RECORD_PERF_MACHINE_H

#include <asm/perf_regs.h>
#include <stdint.h>

// In the order in which a sample holds them. 0 is unknown.
#ifdef __aarch64__
struct gp_registers {
    uint64_t fp, link, sp, pc;
};
#define GP_SAMPLED_REGISTERS                                                              \
    (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | \
     1ULL << PERF_REG_ARM64_PC)
#define GP_DWARF_FP 29
#define GP_DWARF_SP 31
#define GP_DWARF_REGISTERS 31
#define GP_LINK_OF(registers) ((registers)->link)
#define GP_CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1) // Above it, pointers are signed.
#define GP_PTHREAD_TID_OFFSET 0xD0                     // In glibc.
#else
struct gp_registers {
    uint64_t fp, sp, pc;
};
#define GP_SAMPLED_REGISTERS \
    (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#define GP_DWARF_FP 6
#define GP_DWARF_SP 7
#define GP_DWARF_REGISTERS 16
#define GP_LINK_OF(registers) 0
#define GP_CODE_ADDRESS_MASK UINT64_MAX
#define GP_PTHREAD_TID_OFFSET 0x2D0
#endif

#endif
