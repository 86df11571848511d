// When the collector records, and when it is attached to CUPTI.
//
//     the recorder's order --+                  +--> attachment.c: attach, drain, detach
//                            +--> steering.c ---+
//     trigger.c's wish ------+                  +--> windows.c: which records are kept
//
// Both change only under the steering's lock: on the collector's own thread, to detach, or as CUDA
// starts.
#ifndef GPUPERF_COLLECTOR_STEERING_H
#define GPUPERF_COLLECTOR_STEERING_H

#include <pthread.h>

#include "../orders.h"

// attachment.c

enum attachment_level {
    LEVEL_DETACHED,
    LEVEL_LISTENING, // Subscribed, with no kind of record enabled.
    LEVEL_TRACING,
};

struct attachment {
    bool is_possible;     // CUDA has started, CUPTI is loaded, and nothing has gone wrong with it.
    bool is_in_injection; // The caller is inside cuInit, and can make no CUDA call.
    bool is_driver_ready;
    enum attachment_level level;
    int64_t level_since_ns;
    // From a window's end until its work has finished and been sent.
    bool is_draining;
    int64_t closed_ns;
    uint64_t drained_round;
    int quiet_passes;
    const char *obstacle; // Why it should have detached and has not, or NULL.
    bool has_told_obstacle;
    // The rest is shared with the target's threads.
    _Atomic uint32_t count;
    _Atomic bool should_detach;
    _Atomic bool watches_calls; // Every recorded call has callbacks.
    _Atomic bool times_calls;   // And those stand in for CUPTI's records.
    _Atomic bool awaits_unified_memory;
    _Atomic bool has_met_graphs;
    _Atomic bool is_usable;
    _Atomic int user_count;
};

// Goes up to that level, if it can.
void attachment_attach(enum attachment_level wanted);
// Sends the last window's work, and then lets CUPTI go. Returns when to call again, or GP_NEVER.
int64_t attachment_wind_down(bool may_detach);
void attachment_on_window_closed(void);
void attachment_on_detached(void);
// Gives CUPTI up for good, and calls it no more.
void attachment_abandon(void);
// For calling CUPTI from outside a CUDA call: keeps it from being finalized until
// attachment_release. False if it is not attached.
bool attachment_hold(void);
void attachment_release(void);

// finalize.c

struct finalizer {
    _Atomic int threads_in_calls;
    _Atomic int64_t overlap_ns; // When two were last seen there.
    _Atomic int64_t watched_since_ns;
    struct freed *freed; // Newest first.
};

void finalize_begin_watch(void);
bool finalize_has_seen_overlap(void);
// For a thread's outermost call. CUPTI may be gone once the second returns.
void finalize_on_call_entered(void);
void finalize_on_call_left(bool has_waited);
// Under the steering's lock.
void finalize_free_later(void *memory);
// Frees what CUPTI gave up long enough ago.
void finalize_release_memory(void);

// windows.c

#define KEPT_WINDOWS 1024

// A call belongs to it by its correlation id, and so does the work that the call launched.
struct window {
    int64_t first_id; // The ids between these two, both left out.
    int64_t last_id;
    int64_t start_ns;
    int64_t end_ns;
};

struct windows {
    _Atomic uint32_t edge_count; // Even while a window is open, as one is at first.
    _Atomic uint32_t id_offset;  // Makes the ids of this attachment follow those of the last.
    _Atomic uint32_t opening_id; // Of the latest window.
    enum gp_cause cause;
    int64_t first_step; // The rest is under the harvest's lock.
    int64_t latest_id;
    size_t count;
    struct window recent[KEPT_WINDOWS];
};

// Starts with a window open, or with an empty one closed.
void windows_begin(int64_t start_ns, enum gp_cause cause, bool is_open);
void windows_open(enum gp_cause cause, int64_t first_step);
void windows_close(void);
void windows_renumber(void);
bool windows_are_open(void);
// For a call that was entered just before a window had opened.
bool windows_holds_late_id(uint32_t id);
// An id of CUPTI's as the recorder is given it: unique however often CUPTI restarts.
uint32_t windows_id(uint32_t cupti_id);
// Says if a record is in a window: by its id, or with none by its time. Needs the harvest's lock.
bool windows_admit(uint32_t id, int64_t time_ns);

// trigger.c

struct wish {
    enum attachment_level level;
    bool is_open;
    int64_t first_step; // Or -1.
    int64_t until_ns;   // When it may change of itself.
};

struct trigger {
    pthread_mutex_t lock;
    _Atomic enum gp_cause cause; // GP_BY_START if the program opens no windows.
    _Atomic uint64_t running_id; // Of the range that is the current step, or 0.
    // Set before `cause`, and not changed afterwards.
    char name[GP_TRIGGER_NAME_SIZE];
    struct gp_trigger_plan plan;
    _Atomic bool is_armed;
    int64_t step_count; // All that have begun, armed or not.
    int64_t position;   // In the cycle, of the next to begin. Negative while they are skipped.
    int64_t window_count;
    struct wish wish;
};

void trigger_obey(const struct gp_order *order);
struct wish trigger_wish(bool is_armed);
bool trigger_is_armed(void);
// Each returns once the window is as the event asks. `id` is the range's, or 0 for a mark.
void trigger_on_begin(const char *text, uint64_t id);
void trigger_on_end(uint64_t id);
// The end of that range will not be reported, so its step lasts until the next.
void trigger_on_loss(uint64_t id);
void trigger_on_profiler_call(bool starts);

// steering.c

struct steering {
    pthread_mutex_t lock;
    struct gp_order order;
    _Atomic uint32_t serial;
    _Atomic uint32_t asked; // How often a thread has asked for a turn.
    _Atomic uint32_t served;
    _Atomic uint32_t served_bell;
};

// Call on connecting, before anything is sent.
void steering_begin(int64_t start_ns);
void steering_on_injection(void);
// Brings the attachment and the window up to date, under the lock. Returns when to call again.
int64_t steering_turn(void);
// Has the collector's thread take a turn, and waits for that, within a deadline.
void steering_await_turn(void);
// For a process that has only used NVTX, and so may have no thread to hear an order.
void steering_catch_up(void);

#endif
