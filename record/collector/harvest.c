// Walks the records of a buffer: one that CUPTI has delivered, or one that it is holding back.
//
// CUPTI holds a buffer until all the work in it has finished, so one long kernel would hide all
// that came before it. A held buffer is therefore read in place. That is undocumented: a record is
// written at launch with the top bit of its kind set, and a flush fills in the times and clears
// the bit. Whatever does not look like that ends the walk, and waits for the delivery.
#include "collector.h"

#define OPEN_RECORD 0x80000000u
#define LARGEST_RECORD 1024

static uint64_t ticket_of(const struct buffer *buffer, size_t offset) {
    return buffer->serial << 24 | offset;
}

// Records carry no size, and each version of CUPTI has its own. Its walker tells them, given
// memory that reads as that kind wherever the second record may start.
void harvest_measure_records(void) {
    _Alignas(8) uint32_t words[2 * LARGEST_RECORD / sizeof(uint32_t)];
    for (uint32_t kind = 1; kind < RECORD_KINDS; kind++) {
        for (size_t i = 0; record_is_known(kind) && i < COUNT_OF(words); i++) {
            words[i] = kind;
        }
        CUpti_Activity *record = NULL;
        if (record_is_known(kind) &&
            !collector.cupti.ActivityGetNextRecord((uint8_t *)words, sizeof words, &record) &&
            !collector.cupti.ActivityGetNextRecord((uint8_t *)words, sizeof words, &record)) {
            collector.harvest.record_sizes[kind] = (uint8_t *)record - (uint8_t *)words;
        }
    }
}

static void name_thread(struct buffer *buffer) {
    if (buffer->tid) {
        record_send_thread(buffer->tid, buffer->thread_name);
        buffer->tid = 0;
    }
}

void harvest_delivered(struct buffer *buffer, size_t used) {
    name_thread(buffer);
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (used &&
           !(result = collector.cupti.ActivityGetNextRecord(buffer->bytes, used, &record))) {
        size_t offset = (uint8_t *)record - buffer->bytes;
        if (!record_is_work(record->kind)) {
            if (offset >= buffer->scanned) {
                record_send(record, record->kind, GP_WORK_FINISHED, 0);
            }
        } else if (offset >= buffer->timed) {
            bool is_abandoned =
                collector.harvest.is_giving_up && !record_is_timed(record, record->kind);
            record_send(record, record->kind, is_abandoned ? GP_WORK_ABANDONED : GP_WORK_FINISHED,
                        offset < buffer->scanned ? ticket_of(buffer, offset) : 0);
        }
    }
    link_count_loss(GP_LOSS_UNREADABLE_BUFFER, result != CUPTI_ERROR_MAX_LIMIT_REACHED);
}

// The size of the record at `offset`, or 0 at the end of what can be read.
static size_t peek(const struct buffer *buffer, size_t offset, CUpti_ActivityKind *kind,
                   bool *is_open) {
    if (offset + sizeof(uint32_t) > buffer->size) {
        return 0;
    }
    uint32_t word = __atomic_load_n((const uint32_t *)(buffer->bytes + offset), __ATOMIC_ACQUIRE);
    *kind = word & ~OPEN_RECORD;
    *is_open = word & OPEN_RECORD;
    size_t size = *kind < RECORD_KINDS ? collector.harvest.record_sizes[*kind] : 0;
    return offset + size <= buffer->size ? size : 0;
}

// Unless flushes retire buffers, a thread may be writing the last record at this moment.
static bool is_being_written(const struct buffer *buffer, size_t end) {
    CUpti_ActivityKind kind;
    bool is_open;
    return !collector.retires_buffers && !peek(buffer, end, &kind, &is_open);
}

bool harvest_in_place(struct buffer *buffer) {
    name_thread(buffer);
    bool is_behind_open_work = false;
    CUpti_ActivityKind kind;
    bool is_open;
    size_t size;
    for (size_t offset = buffer->timed; (size = peek(buffer, offset, &kind, &is_open));) {
        const CUpti_Activity *record = (const CUpti_Activity *)(buffer->bytes + offset);
        bool is_new = offset >= buffer->scanned;
        bool is_work = record_is_work(kind);
        if ((is_open && !is_work) || is_being_written(buffer, offset + size)) {
            return is_behind_open_work || is_open;
        }
        is_behind_open_work |= is_work && (is_open || !record_is_timed(record, kind));
        if (is_work && !is_behind_open_work) {
            record_send(record, kind, GP_WORK_FINISHED, is_new ? 0 : ticket_of(buffer, offset));
        } else if (is_work && is_new) {
            record_send(record, kind, GP_WORK_OUTSTANDING, ticket_of(buffer, offset));
        } else if (is_new) {
            record_send(record, kind, GP_WORK_FINISHED, 0);
        }
        offset += size;
        buffer->scanned = is_new ? offset : buffer->scanned;
        buffer->timed = is_behind_open_work ? buffer->timed : offset;
        if (is_behind_open_work && offset < buffer->scanned) {
            offset = buffer->scanned;
        }
    }
    return is_behind_open_work;
}
