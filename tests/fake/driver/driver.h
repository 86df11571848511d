/* Shared by the files of the fake libcuda. */
#pragma once

#include "../fake.h"

#include <pthread.h>

struct fake_driver {
    const struct fake_tool *_Atomic tool;
    atomic_bool initialized;
    _Atomic uint32_t last_context_id, last_stream_id, last_graph_id;

    pthread_mutex_t lock; /* guards what follows, and every stream's queue */
    pthread_cond_t changed;
    struct CUctx_st contexts[FAKE_DEVICE_LIMIT];
    struct fake_work *waiting; /* work with no end time yet, oldest first */
    struct fake_work **waiting_tail;
    bool host_thread_started;
    struct fake_allocation *allocations;
    CUmodule modules;
    CUfunction functions;
};
extern struct fake_driver fake_driver;

#define DRIVER_CALL(name, action, ...)                                                          \
    FAKE_CALL(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name, name##_params, \
              NULL, action, __VA_ARGS__)
#define DRIVER_LAUNCH(name, kernel, action, ...)                                                \
    FAKE_CALL(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name, name##_params, \
              kernel, action, __VA_ARGS__)

#define NOTIFY(hook, ...)                                \
    do {                                                 \
        const struct fake_tool *tool = fake_driver.tool; \
        if (tool) {                                      \
            tool->hook(__VA_ARGS__);                     \
        }                                                \
    } while (0)

/* Zeroed memory; aborts if there is none. */
void *fake_allocate(size_t bytes);
void fake_notify_resource(CUpti_CallbackIdResource id, CUstream stream, void *descriptor);
/* Success if this thread has a context that has not faulted. */
CUresult fake_context_status(void);

/* Queues `operation` behind the stream's work and `after`. The caller releases the result. */
struct fake_work *fake_enqueue(CUstream stream, const struct fake_operation *operation,
                               struct fake_work *after);
/* Waits for `work`, which may be NULL, and releases it. */
CUresult fake_wait(struct fake_work *work);
/* Blocks while the stream's queue is full. */
void fake_throttle(CUstream stream);

CUstream fake_create_stream(CUcontext context, bool blocking);
void fake_destroy_stream(CUstream stream);
CUresult fake_synchronize_context(void);
/* Runs `operation` on a stream of the current context, or adds it to the graph being captured. */
CUresult fake_submit(CUstream handle, const struct fake_operation *operation);
CUresult fake_synchronize_stream(CUstream handle);
void fake_add_node(CUgraph graph, const struct fake_operation *operation);

/* A kernel's increment of the word at `address`. False if that would fault. */
bool fake_touch(void *address);
