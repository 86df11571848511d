/* Streams, events, waits and host functions. */
#include "driver.h"

#include <stdlib.h>

struct CUevent_st {
    struct fake_work *work;
};

static const struct fake_operation marker = {.kind = FAKE_MARKER};

CUstream fake_create_stream(CUcontext context, bool blocking) {
    CUstream stream = fake_allocate(sizeof *stream);
    stream->id = ++fake_driver.last_stream_id;
    stream->context = context;
    stream->blocking = blocking;
    pthread_mutex_lock(&fake_driver.lock);
    stream->next = context->streams;
    context->streams = stream;
    pthread_mutex_unlock(&fake_driver.lock);
    return stream;
}

void fake_destroy_stream(CUstream stream) {
    CUcontext context = stream->context;
    if (stream != context->null_stream) {
        fake_notify_resource(CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING, stream, NULL);
    }
    pthread_mutex_lock(&fake_driver.lock);
    CUstream *link = &context->streams;
    while (*link != stream) {
        link = &(*link)->next;
    }
    *link = stream->next;
    pthread_mutex_unlock(&fake_driver.lock);
    fake_work_release(stream->last);
    fake_work_release(stream->checkpoint);
    free(stream);
}

CUstream fake_resolve_stream(CUcontext context, CUstream handle, bool per_thread) {
    static _Thread_local struct {
        uint32_t context_id;
        CUstream stream;
    } own[FAKE_DEVICE_LIMIT];

    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        return handle;
    }
    if (!context) {
        return NULL;
    }
    if (handle == CU_STREAM_LEGACY || (!handle && !per_thread)) {
        return context->null_stream;
    }
    if (own[context->device].context_id != context->id) {
        own[context->device].context_id = context->id;
        own[context->device].stream = fake_create_stream(context, true);
    }
    return own[context->device].stream;
}

static CUstream resolve(CUstream handle) {
    return fake_resolve_stream(fake_current_context(), handle, false);
}

CUresult fake_submit(CUstream handle, const struct fake_operation *operation) {
    CUresult result = fake_context_status();
    if (result) {
        return result;
    }
    CUstream stream = resolve(handle);
    if (stream->capture) {
        fake_add_node(stream->capture, operation);
        return CUDA_SUCCESS;
    }
    fake_throttle(stream);
    struct fake_work *work = fake_enqueue(stream, operation, NULL);
    NOTIFY(queued, stream, operation, work);
    fake_work_release(work);
    return CUDA_SUCCESS;
}

CUresult fake_synchronize_stream(CUstream handle) {
    CUresult result = fake_context_status();
    return result ? result : fake_wait(fake_enqueue(resolve(handle), &marker, NULL));
}

CUresult fake_synchronize_context(void) {
    CUresult result = fake_context_status();
    if (result) {
        return result;
    }
    CUcontext context = fake_current_context();
    pthread_mutex_lock(&fake_driver.lock);
    size_t count = 0;
    struct fake_work **lasts = fake_allocate(fake_driver.last_stream_id * sizeof *lasts);
    for (CUstream stream = context->streams; stream; stream = stream->next) {
        lasts[count++] = fake_work_retain(stream->last);
    }
    pthread_mutex_unlock(&fake_driver.lock);
    for (size_t i = 0; i < count; i++) {
        fake_wait(lasts[i]);
    }
    free(lasts);
    return context->error;
}

static CUresult create_stream(CUstream *stream, unsigned flags) {
    CUresult result = fake_context_status();
    if (!result) {
        *stream = fake_create_stream(fake_current_context(), !(flags & CU_STREAM_NON_BLOCKING));
        fake_notify_resource(CUPTI_CBID_RESOURCE_STREAM_CREATED, *stream, NULL);
    }
    return result;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    DRIVER_CALL(cuStreamCreate, create_stream(phStream, Flags), phStream, Flags);
}

static CUresult destroy_stream(CUstream stream) {
    fake_destroy_stream(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream hStream) {
    DRIVER_CALL(cuStreamDestroy_v2, destroy_stream(hStream), hStream);
}

CUresult cuStreamSynchronize(CUstream hStream) {
    DRIVER_CALL(cuStreamSynchronize, fake_synchronize_stream(hStream), hStream);
}

CUresult cuStreamSynchronize_ptsz(CUstream hStream) {
    CUstream stream = hStream ? hStream : CU_STREAM_PER_THREAD;
    DRIVER_CALL(cuStreamSynchronize_ptsz, fake_synchronize_stream(stream), hStream);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    *phEvent = fake_allocate(sizeof **phEvent);
    DRIVER_CALL(cuEventCreate, CUDA_SUCCESS, phEvent, Flags);
}

static CUresult destroy_event(CUevent event) {
    fake_work_release(event->work);
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent hEvent) {
    DRIVER_CALL(cuEventDestroy_v2, destroy_event(hEvent), hEvent);
}

static CUresult record_event(CUevent event, CUstream handle) {
    CUresult result = fake_context_status();
    if (!result) {
        fake_work_release(event->work);
        event->work = fake_enqueue(resolve(handle), &marker, NULL);
    }
    return result;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    DRIVER_CALL(cuEventRecord, record_event(hEvent, hStream), hEvent, hStream);
}

CUresult cuEventSynchronize(CUevent hEvent) {
    DRIVER_CALL(cuEventSynchronize, fake_wait(fake_work_retain(hEvent->work)), hEvent);
}

static CUresult wait_for_event(CUstream handle, CUevent event) {
    CUresult result = fake_context_status();
    if (!result) {
        fake_work_release(fake_enqueue(resolve(handle), &marker, event->work));
    }
    return result;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
    DRIVER_CALL(cuStreamWaitEvent, wait_for_event(hStream, hEvent), hStream, hEvent, Flags);
}

static CUresult submit_host(CUstream handle, CUhostFn function, CUstreamCallback callback,
                            void *argument) {
    struct fake_operation host = {.kind = FAKE_HOST,
                                  .host = {function, callback, handle, argument}};
    return fake_submit(handle, &host);
}

/* These two read `params` back, because a tool's entry callback may have replaced the function. */
CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
    DRIVER_CALL(cuLaunchHostFunc, submit_host(hStream, params.fn, NULL, params.userData), hStream,
                fn, userData);
}

CUresult cuStreamAddCallback(CUstream hStream, CUstreamCallback callback, void *userData,
                             unsigned flags) {
    DRIVER_CALL(cuStreamAddCallback, submit_host(hStream, NULL, params.callback, params.userData),
                hStream, callback, userData, flags);
}
