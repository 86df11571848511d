// The recorder's end of the control socket. Each feature offers its own verbs. Nothing here blocks,
// so a slow client cannot hold up the recording.
#ifndef GPUPERF_RECORD_CONTROL_SERVER_H
#define GPUPERF_RECORD_CONTROL_SERVER_H

#include "gpuperf/error.h"
#include "gpuperf/memory.h"
#include "protocol.h"

struct gp_request {
    const char *argument; // Empty if there is none.
    bool is_new;          // This is the first call for it.
    bool is_overdue;      // This is the last: the client's time is up, or the recording is ending.
    int64_t ticket;       // For the verb's own use, from one call to the next.
    struct gp_buffer answer;
    struct gp_error error;
};

enum gp_outcome {
    GP_OUTCOME_PENDING, // Call again at the next turn of the loop.
    GP_OUTCOME_DONE,    // Send `answer`.
    GP_OUTCOME_FAILED,  // Send `error`.
};

struct gp_verb {
    const char *name;
    enum gp_outcome (*serve)(void *context, struct gp_request *request);
    void *context;
};

struct gp_client;

// Set `fd` to -1, and leave the rest zero.
struct gp_control {
    int fd; // Readable when a client is waiting.
    GP_ARRAY(struct gp_verb) verbs;
    GP_ARRAY(struct gp_client *) clients;
};

bool gp_control_open(struct gp_control *control, struct gp_error *error);
void gp_control_offer(struct gp_control *control, struct gp_verb verb);
// Takes each request as far as it can go.
void gp_control_serve(struct gp_control *control);
// Gives those that are pending their last call, so the verbs' contexts must still be good.
void gp_control_close(struct gp_control *control);

__attribute__((format(printf, 2, 3))) void gp_answer(struct gp_request *request, const char *format,
                                                     ...);
#define gp_refuse(request, ...) \
    (gp_error_set(&(request)->error, false, __VA_ARGS__), GP_OUTCOME_FAILED)

#endif
