// Lends buffers to CUPTI, within a budget, and takes them back.
//
// CUPTI gives each thread a buffer of its own, and takes it away at every flush. So a buffer's size
// follows how fast its thread has been filling them: hundreds of quiet threads cost little, as does
// a long kernel, which pins every buffer that is lent while it runs; and a busy thread seldom asks.
#include <stdlib.h>
#include <unistd.h>

#include "../system.h"
#include "collector.h"

#define BUSY_THREAD_NS (50 * GP_MILLISECOND)
#define QUIET_THREAD_NS (250 * GP_MILLISECOND)
#define LONGEST_WAIT_NS (100 * GP_MILLISECOND)
#define RETRY_NS (200 * GP_MICROSECOND)
// A flush writes a record of its own. If that had to wait for a buffer, none would ever come back.
#define FLUSH_RESERVE_BYTES (64 << 10)
// A flush makes quiet threads ask again as soon as busy ones do. This serves a thousand of them.
#define SMALL_RESERVE_BYTES (8 << 20)

static const size_t class_sizes[BUFFER_CLASS_COUNT] = {8 << 10, 256 << 10, 4 << 20};

static struct buffer *pop_spare(struct buffer_pool *pool, enum buffer_class size_class) {
    struct buffer *buffer = pool->spare[size_class];
    if (buffer) {
        pool->spare[size_class] = buffer->next;
    }
    return buffer;
}

static struct buffer *allocate(struct buffer_pool *pool, enum buffer_class size_class) {
    size_t size = class_sizes[size_class];
    struct buffer *buffer = calloc(1, sizeof *buffer + size);
    if (buffer) {
        *buffer = (struct buffer){
            .bytes = (uint8_t *)(buffer + 1), .size = size, .size_class = size_class};
        pool->allocated_bytes += size;
        if (pool->allocated_bytes > collector.link.shared->peak_buffer_bytes) {
            collector.link.shared->peak_buffer_bytes = pool->allocated_bytes;
        }
    }
    return buffer;
}

// Any buffer may stay nearly empty, so the larger ones leave a part of the budget to the smaller.
static size_t ceiling_of(const struct buffer_pool *pool, enum buffer_class size_class) {
    size_t third = pool->limit_bytes / 3;
    size_t for_small = third < SMALL_RESERVE_BYTES ? third : SMALL_RESERVE_BYTES;
    const size_t ceilings[BUFFER_CLASS_COUNT] = {pool->limit_bytes, pool->limit_bytes - for_small,
                                                 third};
    return ceilings[size_class];
}

// Spares of other sizes are given up to make room.
static struct buffer *obtain(struct buffer_pool *pool, enum buffer_class size_class) {
    size_t size = class_sizes[size_class];
    size_t reserved = this_thread.returns_buffers ? 0 : FLUSH_RESERVE_BYTES;
    if (pool->lent_bytes + size + reserved > ceiling_of(pool, size_class)) {
        return NULL;
    }
    if (pool->spare[size_class]) {
        return pop_spare(pool, size_class);
    }
    for (int other = 0; other < BUFFER_CLASS_COUNT; other++) {
        while (pool->allocated_bytes + size > pool->limit_bytes && pool->spare[other]) {
            pool->allocated_bytes -= class_sizes[other];
            free(pop_spare(pool, other));
        }
    }
    return allocate(pool, size_class);
}

static void lend(struct buffer_pool *pool, struct buffer *buffer) {
    buffer->serial = ++pool->serial;
    buffer->lent_in_round = collector.flusher.round;
    buffer->timed = 0;
    buffer->scanned = 0;
    buffer->tid = threads_update_name() ? gp_thread_id() : 0;
    memcpy(buffer->thread_name, this_thread.name, sizeof buffer->thread_name);
    buffer->next = pool->lent;
    buffer->link = &pool->lent;
    if (pool->lent) {
        pool->lent->link = &buffer->next;
    }
    pool->lent = buffer;
    // An early flush brings buffers back before a burst can use them all.
    size_t threshold = pool->limit_bytes / 3;
    if (pool->lent_bytes / threshold != (pool->lent_bytes + buffer->size) / threshold) {
        flusher_hurry();
    }
    pool->lent_bytes += buffer->size;
}

// `*is_final` says that this is the last try, and is set if waiting has proved useless.
static struct buffer *try_to_lend(struct buffer_pool *pool, enum buffer_class wanted,
                                  bool *is_final) {
    pthread_mutex_lock(&pool->lock);
    *is_final |= pool->is_starved;
    struct buffer *buffer = NULL;
    for (int size_class = wanted; size_class >= 0 && !buffer; size_class--) {
        buffer = obtain(pool, size_class);
    }
    // Declining a request crashes CUPTI before 12.9, so there the budget has to give.
    if (!buffer && *is_final && collector.cupti.version < CUPTI_12_9) {
        buffer = allocate(pool, BUFFER_SMALL);
        pool->is_starved = true;
    }
    if (buffer) {
        lend(pool, buffer);
    }
    pool->is_starved |= !buffer && *is_final;
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

static enum buffer_class choose_class(int64_t now_ns) {
    int64_t interval_ns = now_ns - this_thread.last_request_ns;
    enum buffer_class *size_class = &this_thread.last_class;
    if (interval_ns < BUSY_THREAD_NS) {
        *size_class += *size_class < BUFFER_LARGE;
    } else {
        *size_class = interval_ns < QUIET_THREAD_NS && *size_class == BUFFER_LARGE ? BUFFER_MEDIUM
                                                                                   : BUFFER_SMALL;
    }
    this_thread.last_request_ns = now_ns;
    return *size_class;
}

void CUPTIAPI buffer_requested(uint8_t **bytes, size_t *size, size_t *most_records) {
    int64_t now_ns = gp_now_ns();
    enum buffer_class wanted = choose_class(now_ns);
    bool is_final = this_thread.returns_buffers;
    struct buffer *buffer;
    while (!(buffer = try_to_lend(&collector.pool, wanted, &is_final)) && !is_final) {
        struct timespec pause = gp_timespec(RETRY_NS);
        flusher_hurry();
        nanosleep(&pause, NULL);
        is_final = gp_now_ns() - now_ns > LONGEST_WAIT_NS;
    }
    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? buffer->size : 0;
    *most_records = 0;
}

// NULL for a buffer that another tool lent.
static struct buffer *find_lent(struct buffer_pool *pool, const uint8_t *bytes) {
    pthread_mutex_lock(&pool->lock);
    struct buffer *buffer = pool->lent;
    while (buffer && buffer->bytes != bytes) {
        buffer = buffer->next;
    }
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

static void take_back(struct buffer_pool *pool, struct buffer *buffer) {
    enum buffer_class size_class = buffer->size_class;
    pthread_mutex_lock(&pool->lock);
    *buffer->link = buffer->next;
    if (buffer->next) {
        buffer->next->link = buffer->link;
    }
    pool->lent_bytes -= buffer->size;
    if (pool->allocated_bytes > pool->limit_bytes) {
        pool->allocated_bytes -= buffer->size;
        free(buffer);
    } else {
        buffer->next = pool->spare[size_class];
        pool->spare[size_class] = buffer;
        pool->is_starved = false;
    }
    pthread_mutex_unlock(&pool->lock);
}

void CUPTIAPI buffer_completed(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                               size_t used) {
    (void)context, (void)stream, (void)size;
    this_thread.returns_buffers = true;
    pthread_mutex_lock(&collector.harvest.lock);
    struct buffer *buffer = find_lent(&collector.pool, bytes);
    if (buffer) {
        used = used < buffer->size ? used : buffer->size;
        harvest_delivered(buffer, used);
        memset(bytes, 0, used); // CUPTI was promised zeroed buffers.
        take_back(&collector.pool, buffer);
    }
    pthread_mutex_unlock(&collector.harvest.lock);
}

bool buffers_read_held(uint64_t before_round) {
    // With the harvest's lock no buffer can leave the list, and new ones join only at its head.
    pthread_mutex_lock(&collector.harvest.lock);
    pthread_mutex_lock(&collector.pool.lock);
    struct buffer *buffer = collector.pool.lent;
    pthread_mutex_unlock(&collector.pool.lock);
    bool holds_work = false;
    for (; buffer; buffer = buffer->next) {
        if (buffer->lent_in_round < before_round) {
            holds_work |= harvest_in_place(buffer);
        }
    }
    pthread_mutex_unlock(&collector.harvest.lock);
    return holds_work;
}

void buffers_write_off(void) {
    struct buffer_pool *pool = &collector.pool;
    pthread_mutex_lock(&collector.harvest.lock);
    pthread_mutex_lock(&pool->lock);
    for (struct buffer *buffer = pool->lent; buffer; buffer = buffer->next) {
        pool->allocated_bytes -= buffer->size;
        finalize_free_later(buffer);
    }
    pool->lent = NULL;
    pool->lent_bytes = 0;
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&collector.harvest.lock);
}
