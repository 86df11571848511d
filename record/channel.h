// The reading end of the transport. It trusts nothing that the target wrote.
#ifndef GPUPERF_RECORD_CHANNEL_H
#define GPUPERF_RECORD_CHANNEL_H

#include "gpuperf/sort.h"
#include "transport.h"

struct gp_channel {
    struct gp_shared *shared;
    size_t slab_count;
    int fd;               // Our own description of the memfd, to test the writer's lock with.
    uint32_t *read_sizes; // How much of each slab has been read.
    struct gp_sort_item *order;
};

// Maps a collector's memfd, which it closes. Fails unless it is sealed and of a possible size.
bool gp_channel_open(struct gp_channel *channel, int memory_fd);
void gp_channel_close(struct gp_channel *channel);

// False once the process has ended or called exec.
bool gp_channel_has_writer(const struct gp_channel *channel);

// Receives a private copy, 8-aligned, of the messages that one writer has added to one slab.
typedef void gp_channel_reader(void *context, uint32_t tid, const void *messages, size_t size);

// Reads all that is published, each writer's in order, and returns how many bytes that was.
size_t gp_channel_drain(struct gp_channel *channel, gp_channel_reader *read, void *context);

#endif
