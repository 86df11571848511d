// The ring buffer that the kernel writes a perf event's records to.
#ifndef GPUPERF_RECORD_PERF_RING_H
#define GPUPERF_RECORD_PERF_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "gpuperf/memory.h"

// All zeros is one that is not mapped.
struct gp_perf_ring {
    struct perf_event_mmap_page *control;
    const unsigned char *data;
    size_t size; // A power of two.
};

// False, with errno set, on failure. `size` is a power of two.
bool gp_perf_ring_map(struct gp_perf_ring *ring, int fd, size_t size);
void gp_perf_ring_unmap(struct gp_perf_ring *ring);

// The record is in one piece, and good only during the call.
typedef void gp_perf_ring_reader(void *context, const struct perf_event_header *record);

// Reads the records that are there, and gives their room back. Returns false if some were skipped
// because one had an impossible size.
bool gp_perf_ring_read(struct gp_perf_ring *ring, gp_perf_ring_reader *read, void *context);

#endif
