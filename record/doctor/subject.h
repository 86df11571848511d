// The subject is this same binary, run as a small CUDA program, bare or under `gpuperf record`.
// It takes requests over a socket that is its stdin, and ends when that closes.
#ifndef GPUPERF_DOCTOR_SUBJECT_H
#define GPUPERF_DOCTOR_SUBJECT_H

#include <sys/types.h>

#include "gpuperf/doctor.h"
#include "gpuperf/trace.h"

#define GP_SUBJECT_VARIABLE "GPUPERF_DOCTOR_SUBJECT"

enum gp_request {
    GP_REQUEST_SAMPLE,    // A little of each kind of work.
    GP_REQUEST_MIGRATION, // Managed memory moves to the GPU and back.
    GP_REQUEST_LATENCIES,
};

struct gp_reply {
    bool is_done;
    struct gp_error error;
    int64_t latency_ns[GP_LATENCY_COUNT];
};

struct gp_subject {
    pid_t pid; // Of the recorder, if there is one. 0 once it has ended.
    int socket;
    int log;      // What it and the recorder print.
    char *folder; // Holds the trace. NULL if it is bare.
    char *trace_path;
};

// `record_options` ends with NULL, and is NULL itself for a bare subject. Whether or not this
// succeeds, call gp_subject_free.
bool gp_subject_start(struct gp_subject *subject, const char *const *record_options,
                      struct gp_error *error);
bool gp_subject_ask(struct gp_subject *subject, enum gp_request request, struct gp_reply *reply,
                    struct gp_error *error);
// Ends a recorded subject, and opens its trace.
struct gp_trace *gp_subject_finish(struct gp_subject *subject, struct gp_error *error);
void gp_subject_free(struct gp_subject *subject);

#endif
