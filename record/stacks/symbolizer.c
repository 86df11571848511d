// A queue of lookups, and the thread that works through it.
#include "symbolizer.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "gpuperf/map.h"
#include "user_code.h"

struct gp_symbolizer {
    struct gp_interner questions;
    struct gp_symbols *symbols; // The worker's.
    pthread_t worker;
    bool has_worker;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GP_ARRAY(struct gp_lookup *) lookups;
    _Atomic size_t done_count;
    bool should_stop;
};

struct gp_symbolizer *gp_symbolizer_create(void) {
    struct gp_symbolizer *symbolizer = gp_allocate(1, sizeof *symbolizer);
    symbolizer->symbols = gp_symbols_create();
    pthread_mutex_init(&symbolizer->lock, NULL);
    pthread_cond_init(&symbolizer->changed, NULL);
    return symbolizer;
}

// Called with the lock, which it drops meanwhile.
static void do_next(struct gp_symbolizer *symbolizer) {
    struct gp_lookup *lookup = symbolizer->lookups.items[symbolizer->done_count];
    pthread_mutex_unlock(&symbolizer->lock);
    lookup->frames =
        gp_symbols_frames(symbolizer->symbols, lookup->path, lookup->build_id, lookup->address);
    lookup->is_in_library = gp_is_library(lookup->path);
    pthread_mutex_lock(&symbolizer->lock);
    symbolizer->done_count++;
    pthread_cond_broadcast(&symbolizer->changed);
}

static void *work(void *data) {
    struct gp_symbolizer *symbolizer = data;
    pthread_mutex_lock(&symbolizer->lock);
    while (!symbolizer->should_stop) {
        if (symbolizer->done_count < symbolizer->lookups.count) {
            do_next(symbolizer);
        } else {
            pthread_cond_wait(&symbolizer->changed, &symbolizer->lock);
        }
    }
    pthread_mutex_unlock(&symbolizer->lock);
    return NULL;
}

static void enqueue(struct gp_symbolizer *symbolizer, struct gp_lookup *lookup) {
    pthread_mutex_lock(&symbolizer->lock);
    GP_PUSH(symbolizer->lookups, lookup);
    if (!symbolizer->has_worker) {
        symbolizer->has_worker = pthread_create(&symbolizer->worker, NULL, work, symbolizer) == 0;
    }
    if (!symbolizer->has_worker) {
        do_next(symbolizer);
    }
    pthread_cond_broadcast(&symbolizer->changed);
    pthread_mutex_unlock(&symbolizer->lock);
}

const struct gp_lookup *gp_symbolizer_ask(struct gp_symbolizer *symbolizer, const char *path,
                                          const char *build_id, uint64_t address) {
    char *question = gp_format("%" PRIx64 " %s %s", address, build_id, path);
    size_t number = gp_intern(&symbolizer->questions, question, strlen(question));
    free(question);
    if (number == symbolizer->lookups.count) {
        struct gp_lookup *lookup = gp_allocate(1, sizeof *lookup);
        *lookup = (struct gp_lookup){.number = number,
                                     .path = gp_format("%s", path),
                                     .build_id = gp_format("%s", build_id),
                                     .address = address};
        enqueue(symbolizer, lookup);
    }
    return symbolizer->lookups.items[number];
}

bool gp_symbolizer_is_done(const struct gp_symbolizer *symbolizer, const struct gp_lookup *lookup) {
    return lookup->number < symbolizer->done_count;
}

void gp_symbolizer_wait(struct gp_symbolizer *symbolizer, const struct gp_lookup *lookup) {
    pthread_mutex_lock(&symbolizer->lock);
    while (!gp_symbolizer_is_done(symbolizer, lookup)) {
        pthread_cond_wait(&symbolizer->changed, &symbolizer->lock);
    }
    pthread_mutex_unlock(&symbolizer->lock);
}

void gp_symbolizer_free(struct gp_symbolizer *symbolizer) {
    if (!symbolizer) {
        return;
    }
    pthread_mutex_lock(&symbolizer->lock);
    symbolizer->should_stop = true;
    pthread_cond_broadcast(&symbolizer->changed);
    pthread_mutex_unlock(&symbolizer->lock);
    if (symbolizer->has_worker) {
        pthread_join(symbolizer->worker, NULL);
    }
    for (size_t i = 0; i < symbolizer->lookups.count; i++) {
        struct gp_lookup *lookup = symbolizer->lookups.items[i];
        gp_source_frames_free(&lookup->frames);
        free(lookup->path);
        free(lookup->build_id);
        free(lookup);
    }
    free(symbolizer->lookups.items);
    gp_interner_free(&symbolizer->questions);
    gp_symbols_free(symbolizer->symbols);
    free(symbolizer);
}
