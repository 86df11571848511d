// Takes the kernel's records apart, as linux/perf_event.h lays them out.
#ifndef GPUPERF_RECORD_PERF_RECORDS_H
#define GPUPERF_RECORD_PERF_RECORDS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "machine.h"

// A thread's registers and the top of its stack, or else the kernel's walk of its frame pointers.
struct gp_user_stack {
    struct gp_registers registers;
    const void *bytes; // From the stack pointer up.
    size_t size;
    const uint64_t *chain; // Innermost first, with the kernel's PERF_CONTEXT_* marks.
    size_t chain_count;
};

// What a record does not hold is 0.
struct gp_perf_record {
    uint32_t type; // PERF_RECORD_*
    uint16_t misc;
    pid_t pid;
    pid_t tid;
    int64_t time_ns;
    uint32_t cpu;
    // A sample.
    uint64_t ip;
    uint64_t address; // Also where a mapping starts.
    uint64_t period;
    uint64_t weight; // Of PERF_SAMPLE_WEIGHT_STRUCT, the first part.
    uint64_t data_source;
    uint64_t physical_address;
    uint64_t page_size;
    struct gp_user_stack stack;
    // A mapping, or a thread's name.
    const char *name;
    uint64_t size;
    uint64_t offset;
    uint64_t inode;
    // A fork or an exit.
    pid_t parent_pid;
    pid_t parent_tid;
    // A loss, or the last count of a thread with both times as its read_format.
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

// False if it is malformed. The result points into `bytes`. A sample may hold anything but READ,
// BRANCH_STACK and REGS_INTR; its user registers must be GP_SAMPLED_REGISTERS.
bool gp_perf_decode(const struct perf_event_attr *attr, const struct perf_event_header *bytes,
                    struct gp_perf_record *record);

// A copy that holds what it points to, in one block that the caller frees.
struct gp_perf_record *gp_perf_record_copy(const struct gp_perf_record *record);

#endif
