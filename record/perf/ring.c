// Follows the protocol that linux/perf_event.h gives for data_head and data_tail.
#include "ring.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool gp_perf_ring_map(struct gp_perf_ring *ring, int fd, size_t size) {
    size_t page = getpagesize();
    size = GP_MAX(size, page);
    unsigned char *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    *ring = (struct gp_perf_ring){(struct perf_event_mmap_page *)memory, memory + page, size};
    return true;
}

void gp_perf_ring_unmap(struct gp_perf_ring *ring) {
    if (ring->control) {
        munmap(ring->control, getpagesize() + ring->size);
    }
    *ring = (struct gp_perf_ring){0};
}

bool gp_perf_ring_read(struct gp_perf_ring *ring, gp_perf_ring_reader *read, void *context) {
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    while (tail != head) {
        size_t at = tail & (ring->size - 1);
        const struct perf_event_header *record = (const void *)(ring->data + at);
        size_t size = record->size;
        if (size < sizeof *record || size % sizeof *joined || size > head - tail ||
            size > ring->size) {
            __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
            return false;
        }
        size_t before_end = ring->size - at;
        if (size > before_end) {
            memcpy(joined, record, before_end);
            memcpy((char *)joined + before_end, ring->data, size - before_end);
            record = (const void *)joined;
        }
        read(context, record);
        tail += size;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
    return true;
}
