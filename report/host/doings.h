// What the launching thread was doing while a GPU waited for it, from CPU samples and switches.
#ifndef GPUPERF_REPORT_HOST_DOINGS_H
#define GPUPERF_REPORT_HOST_DOINGS_H

#include "table/page.h"

// A stretch of a thread's time that kept a GPU idle, up to the end of a call.
struct gp_delay {
    int64_t thread;
    int64_t from_ns;
    int64_t to_ns;
    int64_t place; // Any number for that call's place.
};

// All zeros keeps nothing. When there are too many, the shortest are dropped.
struct gp_delays {
    bool is_wanted;
    int64_t shortest_ns;
    GP_ARRAY(struct gp_delay) all;
};

void gp_delays_add(struct gp_delays *delays, struct gp_delay delay);

// S(CONSTANT, name in JSON, words)
#define GP_THREAD_STATES(S)                                     \
    S(RUNNING, "running", "running")                            \
    S(STARVED, "preempted", "starved of a core")                \
    S(DATA_LOADER, "data_loader", "waiting for a data loader")  \
    S(LOCK, "lock", "waiting for a lock or another thread")     \
    S(INPUT_OUTPUT, "io", "waiting for a file, pipe or socket") \
    S(ASLEEP, "sleep", "asleep")                                \
    S(BLOCKED, "blocked", "blocked")

#define GP_STATE_CONSTANT(CONSTANT, ...) GP_THREAD_##CONSTANT,
enum gp_thread_state {
    GP_THREAD_STATES(GP_STATE_CONSTANT)
};

struct gp_doing {
    int64_t state;
    int64_t site;   // The innermost line of the user's own code, as in stacks/frames.h.
    int64_t detail; // A text: the function that was running, or the system call.
    int64_t place;
    int64_t ns;
};

typedef GP_ARRAY(struct gp_doing) gp_doings;

// Sorts the delays. `everything` selects the whole trace. The caller frees the items.
gp_doings gp_find_doings(const struct gp_selection *everything, struct gp_delays *delays);
// Those before one place, or with GP_NULL all: one for each state and site, with the detail that
// took most of its time, and the longest first. The caller frees the items.
gp_doings gp_rank_doings(const gp_doings *doings, int64_t place);

// Each does nothing if there are none.
void gp_print_doings(struct gp_page *page, const struct gp_trace *trace, const gp_doings *doings);
void gp_put_doings(struct gp_json *json, const struct gp_trace *trace, const gp_doings *doings,
                   int64_t place);
// "waiting for a data loader at train.py:40 (97%)", or an empty text. The caller frees it.
char *gp_describe_doings(const struct gp_trace *trace, const gp_doings *doings, int64_t place);

#endif
