// Reads each field that the event asked for, in the kernel's order.
#include "records.h"

#include <string.h>

#include "gpuperf/memory.h"

#define IDENTITY_FIELDS                                                            \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct cursor {
    const unsigned char *at;
    const unsigned char *end;
    uint64_t fields;
    bool is_short;
};

// NULL past the end.
static const void *take(struct cursor *cursor, uint64_t count, size_t size) {
    cursor->is_short |= count > (size_t)(cursor->end - cursor->at) / size;
    if (cursor->is_short) {
        return NULL;
    }
    cursor->at += count * size;
    return cursor->at - count * size;
}

static uint64_t take_64(struct cursor *cursor) {
    uint64_t value = 0;
    const void *bytes = take(cursor, 1, sizeof value);
    memcpy(&value, bytes ? bytes : "\0\0\0\0\0\0\0", sizeof value);
    return value;
}

static uint32_t take_32(struct cursor *cursor) {
    uint32_t value = 0;
    const void *bytes = take(cursor, 1, sizeof value);
    memcpy(&value, bytes ? bytes : "\0\0\0", sizeof value);
    return value;
}

static uint64_t take_if(struct cursor *cursor, uint64_t field) {
    return cursor->fields & field ? take_64(cursor) : 0;
}

static const char *take_name(struct cursor *cursor) {
    cursor->is_short |= !memchr(cursor->at, '\0', cursor->end - cursor->at);
    return (const char *)cursor->at;
}

static void take_task(struct cursor *cursor, struct gp_perf_record *record) {
    record->pid = (pid_t)take_32(cursor);
    record->tid = (pid_t)take_32(cursor);
}

// Only a sample has an address among these.
static void take_identity(struct cursor *cursor, struct gp_perf_record *record) {
    if (cursor->fields & PERF_SAMPLE_TID) {
        take_task(cursor, record);
    }
    record->time_ns = (int64_t)take_if(cursor, PERF_SAMPLE_TIME);
    record->address = take_if(cursor, PERF_SAMPLE_ADDR);
    take_if(cursor, PERF_SAMPLE_ID);
    take_if(cursor, PERF_SAMPLE_STREAM_ID);
    record->cpu = (uint32_t)take_if(cursor, PERF_SAMPLE_CPU);
}

static void take_user_stack(struct cursor *cursor, struct gp_user_stack *stack) {
    uint64_t abi = take_if(cursor, PERF_SAMPLE_REGS_USER);
    const void *registers = abi ? take(cursor, 1, sizeof stack->registers) : NULL;
    if (registers && abi == PERF_SAMPLE_REGS_ABI_64) {
        memcpy(&stack->registers, registers, sizeof stack->registers);
    }
    uint64_t room = take_if(cursor, PERF_SAMPLE_STACK_USER);
    stack->bytes = take(cursor, room, 1);
    uint64_t filled = room ? take_64(cursor) : 0;
    stack->size = GP_MIN(filled, room);
}

static void take_sample(struct cursor *cursor, struct gp_perf_record *record) {
    take_if(cursor, PERF_SAMPLE_IDENTIFIER);
    record->ip = take_if(cursor, PERF_SAMPLE_IP);
    take_identity(cursor, record);
    record->period = take_if(cursor, PERF_SAMPLE_PERIOD);
    record->stack.chain_count = take_if(cursor, PERF_SAMPLE_CALLCHAIN);
    record->stack.chain = take(cursor, record->stack.chain_count, sizeof(uint64_t));
    take(cursor, cursor->fields & PERF_SAMPLE_RAW ? take_32(cursor) : 0, 1);
    take_user_stack(cursor, &record->stack);
    record->weight = take_if(cursor, PERF_SAMPLE_WEIGHT);
    record->weight += (uint32_t)take_if(cursor, PERF_SAMPLE_WEIGHT_STRUCT);
    record->data_source = take_if(cursor, PERF_SAMPLE_DATA_SRC);
    take_if(cursor, PERF_SAMPLE_TRANSACTION);
    record->physical_address = take_if(cursor, PERF_SAMPLE_PHYS_ADDR);
    take_if(cursor, PERF_SAMPLE_CGROUP);
    record->page_size = take_if(cursor, PERF_SAMPLE_DATA_PAGE_SIZE);
}

static void take_mapping(struct cursor *cursor, struct gp_perf_record *record) {
    take_task(cursor, record);
    record->address = take_64(cursor);
    record->size = take_64(cursor);
    record->offset = take_64(cursor);
    take_64(cursor); // The device.
    record->inode = take_64(cursor);
    take(cursor, 2, sizeof(uint64_t)); // The inode's generation, the protection and the flags.
    record->name = take_name(cursor);
}

static void take_body(struct cursor *cursor, struct gp_perf_record *record) {
    switch (record->type) {
    case PERF_RECORD_MMAP2:
        take_mapping(cursor, record);
        break;
    case PERF_RECORD_COMM:
        take_task(cursor, record);
        record->name = take_name(cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = (pid_t)take_32(cursor);
        record->parent_pid = (pid_t)take_32(cursor);
        record->tid = (pid_t)take_32(cursor);
        record->parent_tid = (pid_t)take_32(cursor);
        break;
    case PERF_RECORD_READ:
        take_task(cursor, record);
        record->count = take_64(cursor);
        record->enabled_ns = take_64(cursor);
        record->running_ns = take_64(cursor);
        break;
    case PERF_RECORD_LOST:
        take_64(cursor); // The event's id.
        record->count = take_64(cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->count = take_64(cursor);
        break;
    default:
        break;
    }
}

bool gp_perf_decode(const struct perf_event_attr *attr, const struct perf_event_header *bytes,
                    struct gp_perf_record *record) {
    *record = (struct gp_perf_record){.type = bytes->type, .misc = bytes->misc};
    struct cursor cursor = {(const unsigned char *)(bytes + 1),
                            (const unsigned char *)bytes + bytes->size, attr->sample_type, false};
    if (bytes->type == PERF_RECORD_SAMPLE) {
        take_sample(&cursor, record);
        return !cursor.is_short;
    }
    // Every other record ends with who and when.
    cursor.fields &= attr->sample_id_all ? IDENTITY_FIELDS : 0;
    size_t identity_size = __builtin_popcountll(cursor.fields) * sizeof(uint64_t);
    if (identity_size > (size_t)(cursor.end - cursor.at)) {
        return false;
    }
    struct cursor identity = {cursor.end - identity_size, cursor.end, cursor.fields, false};
    take_identity(&identity, record);
    cursor.end -= identity_size;
    take_body(&cursor, record);
    return !cursor.is_short;
}

static void *append(unsigned char **end, const void *bytes, size_t size) {
    void *copy = size ? memcpy(*end, bytes, size) : NULL;
    *end += size;
    return copy;
}

struct gp_perf_record *gp_perf_record_copy(const struct gp_perf_record *record) {
    const struct gp_user_stack *stack = &record->stack;
    size_t chain_size = stack->chain_count * sizeof *stack->chain;
    size_t name_size = record->name ? strlen(record->name) + 1 : 0;
    struct gp_perf_record *copy =
        gp_resize(NULL, 1, sizeof *copy + chain_size + stack->size + name_size);
    unsigned char *end = (unsigned char *)(copy + 1);
    *copy = *record;
    copy->stack.chain = append(&end, stack->chain, chain_size);
    copy->stack.bytes = append(&end, stack->bytes, stack->size);
    copy->name = append(&end, record->name, name_size);
    return copy;
}
