/* Devices and their primary contexts. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local CUcontext current;

int fake_device_count(void) {
    return fake_switches()->one_device ? 1 : FAKE_DEVICE_LIMIT;
}

CUcontext fake_current_context(void) {
    return current && current->id ? current : NULL;
}

CUresult fake_context_status(void) {
    return fake_current_context() ? current->error : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult check_device(int device) {
    if (!fake_driver.initialized) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    return device >= 0 && device < fake_device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static void notify_context(CUpti_CallbackIdResource id, CUcontext context) {
    NOTIFY(resource, id, &(CUpti_ResourceData){.context = context});
}

CUcontext fake_primary_context(int device) {
    static pthread_mutex_t creation = PTHREAD_MUTEX_INITIALIZER;
    if (check_device(device)) {
        return NULL;
    }
    CUcontext context = &fake_driver.contexts[device];
    if (!context->id) {
        pthread_mutex_lock(&creation);
        if (!context->id) {
            context->null_stream = fake_create_stream(context, false);
            context->id = ++fake_driver.last_context_id;
            notify_context(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context);
        }
        pthread_mutex_unlock(&creation);
    }
    return context;
}

CUresult fake_select_device(int device) {
    CUresult result = check_device(device);
    if (!result) {
        current = fake_primary_context(device);
    }
    return result;
}

static CUresult reset(CUdevice device) {
    CUresult result = check_device(device);
    if (result || !fake_driver.contexts[device].id) {
        return result;
    }
    CUcontext context = &fake_driver.contexts[device];
    CUcontext previous = current;
    current = context;
    fake_synchronize_context();
    current = previous;
    notify_context(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context);
    while (context->streams) {
        fake_destroy_stream(context->streams);
    }
    context->id = 0;
    context->fault_ns = 0;
    context->error = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = fake_device_count();
    DRIVER_CALL(cuDeviceGetCount, check_device(0), count);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    DRIVER_CALL(cuDeviceGet, check_device(ordinal), device, ordinal);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, len, FAKE_DEVICE_NAME);
    DRIVER_CALL(cuDeviceGetName, check_device(dev), name, len, dev);
}

static CUresult retain(CUcontext *context, CUdevice device) {
    *context = fake_primary_context(device);
    return check_device(device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    DRIVER_CALL(cuDevicePrimaryCtxRetain, retain(pctx, dev), pctx, dev);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice dev) {
    DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, check_device(dev), dev);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice dev) {
    DRIVER_CALL(cuDevicePrimaryCtxReset_v2, reset(dev), dev);
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    current = ctx;
    DRIVER_CALL(cuCtxSetCurrent, CUDA_SUCCESS, ctx);
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    *pctx = current;
    DRIVER_CALL(cuCtxGetCurrent, CUDA_SUCCESS, pctx);
}

/* They do nothing but give a tool its callback. CUPTI declares no parameters for them. */
typedef int cuProfilerStart_params, cuProfilerStop_params;

CUresult cuProfilerStart(void) {
    DRIVER_CALL(cuProfilerStart, fake_context_status(), 0);
}

CUresult cuProfilerStop(void) {
    DRIVER_CALL(cuProfilerStop, fake_context_status(), 0);
}

void fake_visit_streams(void (*visit)(CUstream stream)) {
    struct CUstream_st *copies = NULL;
    pthread_mutex_lock(&fake_driver.lock);
    for (int device = 0; device < FAKE_DEVICE_LIMIT; device++) {
        CUcontext context = &fake_driver.contexts[device];
        for (CUstream stream = context->id ? context->streams : NULL; stream;
             stream = stream->next) {
            CUstream copy = fake_allocate(sizeof *copy);
            *copy = (struct CUstream_st){stream->id, context, stream->blocking, .next = copies};
            copies = copy;
        }
    }
    pthread_mutex_unlock(&fake_driver.lock);
    while (copies) {
        CUstream copy = copies;
        copies = copy->next;
        visit(copy);
        free(copy);
    }
}

CUresult cuCtxSynchronize(void) {
    typedef int cuCtxSynchronize_params; /* CUPTI declares none */
    DRIVER_CALL(cuCtxSynchronize, fake_synchronize_context(), 0);
}

CUresult cuCtxSynchronize_v2(CUcontext ctx) {
    DRIVER_CALL(cuCtxSynchronize_v2, fake_synchronize_context(), ctx);
}
