/* Loads the injected library, and shows API calls and resources to the attached tool. */
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>

struct fake_driver fake_driver = {
    .last_stream_id = 6, /* the first null stream is 7, as on a GPU */
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .changed = PTHREAD_COND_INITIALIZER,
    .contexts = {{.device = 0}, {.device = 1}},
    .waiting_tail = &fake_driver.waiting,
};

static _Thread_local struct fake_call *current_call;

void *fake_allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory) {
        abort();
    }
    return memory;
}

void fake_set_tool(const struct fake_tool *tool) {
    fake_driver.tool = tool;
}

struct fake_call *fake_current_call(void) {
    return current_call;
}

void fake_enter(struct fake_call *call) {
    call->outer = current_call;
    current_call = call;
    call->tool = fake_driver.tool;
    if (call->tool) {
        call->tool->enter(call);
    }
}

int fake_exit(struct fake_call *call) {
    if (call->tool) {
        call->tool->exit(call);
    }
    current_call = call->outer;
    return call->result;
}

void fake_notify_resource(CUpti_CallbackIdResource id, CUstream stream, void *descriptor) {
    CUpti_ResourceData data = {
        .context = stream ? stream->context : fake_current_context(),
        .resourceHandle.stream = stream,
        .resourceDescriptor = descriptor,
    };
    NOTIFY(resource, id, &data);
}

static void inject(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (initialize) {
        initialize();
    }
    fake_driver.initialized = true;
    fake_notify_resource(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL, NULL);
}

CUresult fake_initialize(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (fake_switches()->no_device) {
        return CUDA_ERROR_NO_DEVICE;
    }
    pthread_once(&once, inject);
    return CUDA_SUCCESS;
}

bool fake_is_initialized(void) {
    return fake_driver.initialized;
}

CUresult cuInit(unsigned flags) {
    DRIVER_CALL(cuInit, fake_initialize(), flags);
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = fake_switches()->old_driver ? 11080 : CUDA_VERSION;
    return CUDA_SUCCESS;
}

#define ERROR_NAME(error) \
    case error:           \
        *pStr = #error;   \
        return CUDA_SUCCESS

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    switch (error) {
        ERROR_NAME(CUDA_SUCCESS);
        ERROR_NAME(CUDA_ERROR_INVALID_VALUE);
        ERROR_NAME(CUDA_ERROR_NOT_INITIALIZED);
        ERROR_NAME(CUDA_ERROR_NO_DEVICE);
        ERROR_NAME(CUDA_ERROR_INVALID_DEVICE);
        ERROR_NAME(CUDA_ERROR_INVALID_CONTEXT);
        ERROR_NAME(CUDA_ERROR_ILLEGAL_STATE);
        ERROR_NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
    default:
        *pStr = NULL;
        return CUDA_ERROR_INVALID_VALUE;
    }
}
