// Finalizes CUPTI under a running program.
//
// NVIDIA allows that in the exit callback of any CUDA call, but CUPTI does not wait for the other
// threads that are inside it, and it does wait for the GPU. So the moment chosen is the end of a
// call that has itself waited for the GPU, in a program whose threads do not call CUDA at once.
// Even then CUPTI writes to a little of what it has just freed, so that is kept for a while longer.
#include <stdlib.h>

#include "collector.h"

#define SHORTEST_WATCH_NS (10 * GP_MILLISECOND)
#define OVERLAP_MEMORY_NS (2 * GP_SECOND)
#define GRACE_NS (5 * GP_SECOND)

struct freed {
    struct freed *older;
    int64_t time_ns;
    void *memory;
};

void finalize_free_later(void *memory) {
    struct freed *freed = memory ? malloc(sizeof *freed) : NULL;
    if (freed) {
        *freed = (struct freed){collector.finalizer.freed, gp_now_ns(), memory};
        collector.finalizer.freed = freed;
    }
}

static void free_for_cupti(void *memory) {
    (this_thread.is_finalizing ? finalize_free_later : free)(memory);
}

static void *choose_binding(const char *symbol, void *own_definition) {
    return !own_definition && strcmp(symbol, "free") == 0 ? (void *)free_for_cupti : NULL;
}

void finalize_release_memory(void) {
    struct freed **link = &collector.finalizer.freed;
    int64_t now_ns = gp_now_ns();
    while (*link && now_ns - (*link)->time_ns < GRACE_NS) {
        link = &(*link)->older;
    }
    while (*link) {
        struct freed *freed = *link;
        *link = freed->older;
        free(freed->memory);
        free(freed);
    }
}

void finalize_begin_watch(void) {
    collector.finalizer.watched_since_ns = gp_now_ns();
}

bool finalize_has_seen_overlap(void) {
    int64_t overlap_ns = collector.finalizer.overlap_ns;
    return overlap_ns && gp_now_ns() - overlap_ns < OVERLAP_MEMORY_NS;
}

void finalize_on_call_entered(void) {
    if (collector.finalizer.threads_in_calls++) {
        collector.finalizer.overlap_ns = gp_now_ns();
    }
}

static bool is_safe_now(const struct attachment *attachment) {
    const struct finalizer *finalizer = &collector.finalizer;
    return attachment->should_detach && !attachment->has_met_graphs &&
           !collector.flusher.should_finish && !finalize_has_seen_overlap() &&
           gp_now_ns() - finalizer->watched_since_ns >= SHORTEST_WATCH_NS &&
           !finalizer->threads_in_calls && !attachment->user_count;
}

// cuptiFinalize hands no buffer back, and a flush's record of its own overhead would borrow one.
static void finalize(void) {
    const struct cupti_api *cupti = &collector.cupti;
    modules_rebind((const void *)cupti->Finalize, choose_binding);
    cupti->ActivityDisable(CUPTI_ACTIVITY_KIND_OVERHEAD);
    cupti->ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    this_thread.is_finalizing = true;
    cupti->Finalize();
    this_thread.is_finalizing = false;
    buffers_write_off();
    attachment_on_detached();
}

// The lock keeps the collector's own thread out of CUPTI. If that has it, a later call will do.
static void try_to_finalize(struct attachment *attachment) {
    if (pthread_mutex_trylock(&collector.steering.lock) != 0) {
        return;
    }

    attachment->is_usable = false;
    if (is_safe_now(attachment)) {
        finalize();
    } else {
        attachment->is_usable = true;
    }
    pthread_mutex_unlock(&collector.steering.lock);
    gp_ring(&collector.link.shared->orders.doorbell);
}

void finalize_on_call_left(bool has_waited) {
    collector.finalizer.threads_in_calls--;
    if (has_waited && is_safe_now(&collector.attachment)) {
        try_to_finalize(&collector.attachment);
    }
}
