// Maps a collector's shared memory, and empties its slabs in order.
#include "channel.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuperf/clock.h"
#include "gpuperf/memory.h"

// Without the seal, the target could shrink the file and make us fault.
static size_t count_slabs(int fd) {
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 ||
        (size_t)status.st_size < gp_shared_size(GP_FEWEST_SLABS) ||
        (size_t)status.st_size > gp_shared_size(GP_MOST_SLABS)) {
        return 0;
    }
    return (status.st_size - gp_shared_size(0)) / GP_SLAB_SIZE;
}

bool gp_channel_open(struct gp_channel *channel, int memory_fd) {
    *channel = (struct gp_channel){.slab_count = count_slabs(memory_fd)};
    char *path = gp_format("/proc/self/fd/%d", memory_fd);
    channel->fd = channel->slab_count ? open(path, O_RDWR | O_CLOEXEC) : -1;
    free(path);
    close(memory_fd);
    if (channel->fd < 0) {
        return false;
    }
    void *memory = mmap(NULL, gp_shared_size(channel->slab_count), PROT_READ | PROT_WRITE,
                        MAP_SHARED, channel->fd, 0);
    if (memory == MAP_FAILED) {
        close(channel->fd);
        return false;
    }
    channel->shared = memory;
    channel->read_sizes = gp_allocate(channel->slab_count, sizeof *channel->read_sizes);
    channel->order = gp_allocate(2 * channel->slab_count, sizeof *channel->order);
    return true;
}

void gp_channel_close(struct gp_channel *channel) {
    munmap(channel->shared, gp_shared_size(channel->slab_count));
    close(channel->fd);
    free(channel->read_sizes);
    free(channel->order);
}

bool gp_channel_has_writer(const struct gp_channel *channel) {
    return flock(channel->fd, LOCK_EX | LOCK_NB) != 0;
}

// A slab claimed after `next_sequence` was read waits for the next drain: the one before it from
// the same writer may have been missed by this pass.
static size_t list_slabs_in_use(struct gp_channel *channel) {
    struct gp_shared *shared = channel->shared;
    uint64_t next_sequence = atomic_load(&shared->next_sequence);
    size_t count = 0;
    for (size_t number = 0; number < channel->slab_count; number++) {
        if (atomic_load(&shared->slab_states[number]) >= GP_SLAB_OPEN) {
            uint64_t sequence = shared->slabs[number].sequence;
            channel->order[count] = (struct gp_sort_item){(int64_t)sequence, number};
            count += sequence < next_sequence;
        }
    }
    gp_sort_by_key(channel->order, channel->order + channel->slab_count, count);
    return count;
}

static size_t drain_slab(struct gp_channel *channel, size_t number, gp_channel_reader *read,
                         void *context) {
    struct gp_slab *slab = &channel->shared->slabs[number];
    _Alignas(8) unsigned char copy[sizeof slab->messages];
    // The state first: if it is closed, `used` is final.
    bool is_closed = atomic_load(&channel->shared->slab_states[number]) == GP_SLAB_CLOSED;
    size_t used = atomic_load_explicit(&slab->used, memory_order_acquire);
    size_t from = channel->read_sizes[number];
    size_t size = used > from && used <= sizeof copy ? used - from : 0;
    uint32_t tid = slab->tid;
    memcpy(copy, slab->messages + from, size);
    channel->read_sizes[number] = is_closed ? 0 : from + size;
    if (is_closed) {
        atomic_store(&channel->shared->slab_states[number], GP_SLAB_FREE);
    }
    if (size) {
        read(context, tid, copy, size);
    }
    return size;
}

size_t gp_channel_drain(struct gp_channel *channel, gp_channel_reader *read, void *context) {
    size_t total = 0;
    size_t count = list_slabs_in_use(channel);
    atomic_store(&channel->shared->heartbeat_ns, gp_now_ns());
    for (size_t i = 0; i < count; i++) {
        total += drain_slab(channel, channel->order[i].position, read, context);
    }
    return total;
}
