// Follows allocations and frees of pinned memory, and writes where each buffer lies.
#include "pinned.h"

#include <errno.h>
#include <signal.h>

#include "gpuperf/numa.h"

// News of a free comes late. Until it would have come, what was found at the buffer's address may
// have been other memory.
#define NEWS_DELAY_NS GP_SECOND
#define ADDRESS_LIMIT (INT64_C(1) << 57)
#define LARGEST_BUFFER_BYTES (INT64_C(1) << 46)

static int64_t key_of(int64_t process, int64_t address) {
    return (int64_t)((uint64_t)process << 47 ^ (uint64_t)address);
}

static pid_t pid_of(const struct gp_roster *roster, int64_t process) {
    for (size_t i = 0; i < roster->processes.capacity; i++) {
        const struct gp_map_slot *slot = &roster->processes.slots[i];
        if (slot->used && slot->value == process) {
            return (pid_t)slot->key;
        }
    }
    return 0;
}

static void forget_place(struct gp_pinned_buffer *buffer) {
    gp_map_free(&buffer->shares);
    gp_map_set(&buffer->shares, GP_NULL, buffer->allocation.bytes);
}

static void write_buffer(struct gp_pinned *pinned, struct gp_pinned_buffer *buffer) {
    const struct gp_allocation_row *whole = &buffer->allocation;
    for (size_t i = 0; !buffer->is_written && i < buffer->shares.capacity; i++) {
        const struct gp_map_slot *share = &buffer->shares.slots[i];
        if (share->used) {
            gp_write(pinned->journal->writer, buffer->process,
                     &GP_ROW(numa_buffer, .start = whole->start, .correlation = whole->correlation,
                             .address = whole->address, .size = whole->bytes,
                             .device = whole->device, .node = share->key, .bytes = share->value));
        }
    }
    buffer->is_written = true;
}

// The last buffer takes its position.
static void retire(struct gp_pinned *pinned, size_t position) {
    struct gp_pinned_buffer *buffer = &pinned->buffers.items[position];
    write_buffer(pinned, buffer);
    gp_map_free(&buffer->shares);
    gp_map_set(&pinned->levels_due, buffer->process, true);
    int64_t key = key_of(buffer->process, buffer->allocation.address);
    *buffer = pinned->buffers.items[--pinned->buffers.count];
    gp_map_set(&pinned->positions, key_of(buffer->process, buffer->allocation.address),
               (int64_t)position);
    gp_map_remove(&pinned->positions, key);
}

static void add(struct gp_pinned *pinned, int64_t process, const struct gp_allocation_row *row) {
    struct gp_pinned_buffer buffer = {
        .process = process, .pid = pid_of(&pinned->journal->roster, process), .allocation = *row};
    bool has_answer =
        buffer.pid && gp_place_by_pages(buffer.pid, row->address, row->bytes, &buffer.shares);
    if (has_answer && gp_map_get(&buffer.shares, GP_NULL, 0) < row->bytes) {
        buffer.placed_ns = gp_now_ns();
    } else {
        forget_place(&buffer);
        pinned->needs_survey = true;
    }
    gp_map_set(&pinned->positions, key_of(process, row->address), (int64_t)pinned->buffers.count);
    gp_map_set(&pinned->levels_due, process, true);
    GP_PUSH(pinned->buffers, buffer);
}

void gp_pinned_note(struct gp_pinned *pinned, int64_t process,
                    const struct gp_allocation_row *row) {
    if (!pinned || row->memory != gp_writer_text(pinned->journal->writer, "Pinned")) {
        return;
    }
    int64_t position = gp_map_get(&pinned->positions, key_of(process, row->address), -1);
    if (position >= 0) {
        struct gp_pinned_buffer *buffer = &pinned->buffers.items[position];
        if (row->start <= buffer->placed_ns) {
            forget_place(buffer);
        }
        retire(pinned, position);
    }
    if (row->name == gp_writer_text(pinned->journal->writer, GP_ALLOCATE) && row->address > 0 &&
        row->address < ADDRESS_LIMIT && row->bytes > 0 && row->bytes < LARGEST_BUFFER_BYTES) {
        add(pinned, process, row);
    }
}

void gp_pinned_place(struct gp_pinned *pinned, const struct gp_survey *survey) {
    for (size_t i = 0; i < pinned->buffers.count; i++) {
        struct gp_pinned_buffer *buffer = &pinned->buffers.items[i];
        if (buffer->pid == survey->pid && !buffer->placed_ns &&
            buffer->allocation.start < survey->start_ns) {
            gp_map_free(&buffer->shares);
            gp_place_by_mapping(&survey->residences, buffer->allocation.address,
                                buffer->allocation.bytes, &buffer->shares);
            buffer->placed_ns = gp_now_ns();
            gp_map_set(&pinned->levels_due, buffer->process, true);
        }
    }
}

static void write_level(struct gp_pinned *pinned, int64_t process) {
    struct gp_writer *writer = pinned->journal->writer;
    struct gp_map level = {0};
    for (size_t i = 0; i < pinned->buffers.count; i++) {
        const struct gp_pinned_buffer *buffer = &pinned->buffers.items[i];
        for (size_t k = 0; buffer->process == process && k < buffer->shares.capacity; k++) {
            const struct gp_map_slot *share = &buffer->shares.slots[k];
            if (share->used) {
                *gp_map_at(&level, share->key, 0) += share->value;
            }
        }
    }
    if (!level.count) {
        gp_map_set(&level, GP_NULL, 0);
    }
    for (size_t i = 0; i < level.capacity; i++) {
        if (level.slots[i].used) {
            gp_write(writer, process,
                     &GP_ROW(numa_pages, .start = pinned->journal->now_ns,
                             .name = gp_writer_text(writer, GP_PAGES_PINNED),
                             .node = level.slots[i].key, .bytes = level.slots[i].value));
        }
    }
    gp_map_free(&level);
}

static bool has_gone(const struct gp_pinned *pinned, const struct gp_pinned_buffer *buffer) {
    return gp_map_get(&pinned->journal->roster.processes, buffer->pid, GP_NULL) !=
               buffer->process ||
           (kill(buffer->pid, 0) != 0 && errno == ESRCH);
}

void gp_pinned_write(struct gp_pinned *pinned, bool is_every_process) {
    for (size_t i = pinned->buffers.count; i--;) {
        struct gp_pinned_buffer *buffer = &pinned->buffers.items[i];
        if (buffer->placed_ns && buffer->placed_ns + NEWS_DELAY_NS < pinned->journal->now_ns) {
            write_buffer(pinned, buffer);
        }
        if (is_every_process) {
            gp_map_set(&pinned->levels_due, buffer->process, true);
            if (has_gone(pinned, buffer)) {
                retire(pinned, i);
            }
        }
    }
    for (size_t i = 0; i < pinned->levels_due.capacity; i++) {
        if (pinned->levels_due.slots[i].used) {
            write_level(pinned, pinned->levels_due.slots[i].key);
        }
    }
    gp_map_free(&pinned->levels_due);
}

void gp_pinned_finish(struct gp_pinned *pinned) {
    while (pinned->buffers.count) {
        retire(pinned, pinned->buffers.count - 1);
    }
    free(pinned->buffers.items);
    gp_map_free(&pinned->positions);
    gp_map_free(&pinned->levels_due);
    *pinned = (struct gp_pinned){.journal = pinned->journal};
}

const struct gp_pinned_buffer *gp_pinned_find(const struct gp_pinned *pinned, int64_t process,
                                              int64_t address) {
    for (size_t i = 0; pinned && i < pinned->buffers.count; i++) {
        const struct gp_pinned_buffer *buffer = &pinned->buffers.items[i];
        if (buffer->process == process && address >= buffer->allocation.address &&
            address - buffer->allocation.address < buffer->allocation.bytes) {
            return buffer;
        }
    }
    return NULL;
}
