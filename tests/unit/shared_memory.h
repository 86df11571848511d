// Both ends of a transport in one process, for its tests and its fuzzer.
#ifndef GPUPERF_TESTS_SHARED_MEMORY_H
#define GPUPERF_TESTS_SHARED_MEMORY_H

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/channel.h"
#include "record/lane.h"

static inline int sealed_memory(size_t size, int seals) {
    int fd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 || fcntl(fd, F_ADD_SEALS, seals) != 0) {
        abort();
    }
    return fd;
}

static inline struct gp_channel channel_of(size_t slab_count) {
    struct gp_channel channel;
    if (!gp_channel_open(&channel, sealed_memory(gp_shared_size(slab_count), F_SEAL_SHRINK))) {
        abort();
    }
    return channel;
}

// It writes through the reader's own mapping, so that a thread sanitizer sees both ends.
static inline struct gp_lane lane_into(const struct gp_channel *channel, uint32_t tid) {
    return (struct gp_lane){
        .shared = channel->shared, .slab_count = channel->slab_count, .tid = tid};
}

#endif
