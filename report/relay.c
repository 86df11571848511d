// A ring under one lock, which is cheap since each slot stands for a whole block.
#include "relay.h"

void gp_relay_start(struct gp_relay *relay, void *(*run)(void *), void *context) {
    *relay = (struct gp_relay){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    relay->is_running = pthread_create(&relay->thread, NULL, run, context) == 0;
}

static void announce_and_unlock(struct gp_relay *relay) {
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
}

int gp_relay_claim(struct gp_relay *relay) {
    pthread_mutex_lock(&relay->lock);
    while (relay->filled - relay->released == GP_RELAY_SLOTS && !relay->is_closed) {
        pthread_cond_wait(&relay->changed, &relay->lock);
    }
    int slot = relay->is_closed ? -1 : (int)(relay->filled % GP_RELAY_SLOTS);
    pthread_mutex_unlock(&relay->lock);
    return slot;
}

void gp_relay_publish(struct gp_relay *relay) {
    pthread_mutex_lock(&relay->lock);
    relay->filled++;
    announce_and_unlock(relay);
}

int gp_relay_take(struct gp_relay *relay) {
    pthread_mutex_lock(&relay->lock);
    relay->released = relay->taken;
    pthread_cond_signal(&relay->changed);
    while (relay->taken == relay->filled && !relay->is_closed) {
        pthread_cond_wait(&relay->changed, &relay->lock);
    }
    int slot = relay->taken == relay->filled ? -1 : (int)(relay->taken++ % GP_RELAY_SLOTS);
    pthread_mutex_unlock(&relay->lock);
    return slot;
}

void gp_relay_close(struct gp_relay *relay) {
    pthread_mutex_lock(&relay->lock);
    relay->is_closed = true;
    announce_and_unlock(relay);
}

void gp_relay_finish(struct gp_relay *relay) {
    if (relay->is_running) {
        gp_relay_close(relay);
        pthread_join(relay->thread, NULL);
        relay->is_running = false;
    }
}
