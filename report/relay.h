// Passes a few slots round from one thread that fills them to one that empties them.
#ifndef GPUPERF_REPORT_RELAY_H
#define GPUPERF_REPORT_RELAY_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define GP_RELAY_SLOTS 8

struct gp_relay {
    bool is_running; // The second thread was started.
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled; // These three count slots from the start.
    size_t taken;
    size_t released;
    bool is_closed;
};

// Starts the second thread, which may take either part. If that fails, `is_running` stays false.
void gp_relay_start(struct gp_relay *relay, void *(*run)(void *), void *context);

// Waits for a slot to fill, and returns -1 once the relay is closed.
int gp_relay_claim(struct gp_relay *relay);
void gp_relay_publish(struct gp_relay *relay);
// Gives back the last slot and waits for the next; -1 once the relay is closed and has no more.
int gp_relay_take(struct gp_relay *relay);

// Either thread may close it.
void gp_relay_close(struct gp_relay *relay);
// Closes it and waits for the second thread, if that is running.
void gp_relay_finish(struct gp_relay *relay);

#endif
