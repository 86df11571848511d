// Times stream callbacks and host functions, which CUPTI 13.0 does not record, by wrapping them.
// The driver reads its arguments after the entry callback, so they can be replaced there.
#include <stdlib.h>

#include "collector.h"

struct closure {
    CUhostFn host_function;
    CUstreamCallback stream_callback;
    void *argument;
    uint64_t id;
    bool is_in_graph; // Then it may run any number of times, and is never freed.
    struct module_address origin;
};

static void send_step(uint64_t id, enum gp_callback_step step, int64_t status) {
    struct gp_callback_message callback = {
        .id = id, .time_ns = gp_now_ns(), .status = status, .step = step};
    if (id) {
        link_send(GP_OUTGOING(callback));
    }
}

static void send_queued(struct gp_callback_message *callback, const char *path) {
    callback->step = GP_CALLBACK_QUEUED;
    link_send(GP_OUTGOING(*callback, .text = path, .if_lost = GP_LOSS_DETAIL_NO_ROOM));
}

// Returns 0 for a run that is not recorded.
static uint64_t begin_run(const struct closure *closure, int64_t status) {
    if (closure->is_in_graph && !windows_are_open()) {
        return 0;
    }
    if (!this_thread.lane.shared) {
        threads_send_name("first host function");
    }
    uint64_t id = closure->id;
    if (closure->is_in_graph) {
        id = ++collector.next_id;
        struct gp_callback_message replay = {
            .id = id, .address = closure->origin.offset, .stream = GP_NO_ID};
        send_queued(&replay, closure->origin.path);
    }
    send_step(id, GP_CALLBACK_ENTERED, status);
    return id;
}

static void CUDA_CB run_host_function(void *data) {
    struct closure *closure = data;
    uint64_t id = begin_run(closure, -1);
    closure->host_function(closure->argument);
    send_step(id, GP_CALLBACK_RETURNED, -1);
    if (!closure->is_in_graph) {
        free(closure);
    }
}

static void CUDA_CB run_stream_callback(CUstream stream, CUresult status, void *data) {
    struct closure *closure = data;
    uint64_t id = begin_run(closure, status);
    closure->stream_callback(stream, status, closure->argument);
    send_step(id, GP_CALLBACK_RETURNED, status);
    free(closure); // These cannot be captured.
}

// Under cudaStreamAddCallback the driver sees only the runtime's trampoline.
void host_function_on_runtime_call(const CUpti_CallbackData *data) {
    const cudaStreamAddCallback_v5000_params *arguments = data->functionParams;
    bool is_entering = data->callbackSite == CUPTI_API_ENTER;
    this_thread.runtime_callback = is_entering ? (const void *)arguments->callback : NULL;
}

void host_function_on_capture(void) {
    if (this_thread.enqueuing) {
        this_thread.enqueuing->is_in_graph = true;
        this_thread.enqueued.id = 0;
    }
}

// Returns the stream. A NULL function is left for the driver to refuse.
static CUstream wrap(struct closure *closure, void *any_arguments, bool has_status) {
    if (has_status) {
        cuStreamAddCallback_params *arguments = any_arguments;
        closure->stream_callback = arguments->callback;
        closure->argument = arguments->userData;
        arguments->callback = arguments->callback ? run_stream_callback : NULL;
        arguments->userData = closure;
        return arguments->hStream;
    }
    cuLaunchHostFunc_params *arguments = any_arguments;
    closure->host_function = arguments->fn;
    closure->argument = arguments->userData;
    arguments->fn = arguments->fn ? run_host_function : NULL;
    arguments->userData = closure;
    return arguments->hStream;
}

static void on_enter(const CUpti_CallbackData *data, bool has_status, bool is_per_thread) {
    bool is_wanted = windows_are_open();
    struct closure *closure = is_wanted ? calloc(1, sizeof *closure) : NULL;
    this_thread.enqueuing = closure;
    if (!closure) {
        link_count_loss(GP_LOSS_DETAIL_NO_ROOM, is_wanted);
        return;
    }
    CUstream stream = wrap(closure, (void *)data->functionParams, has_status);
    const void *function =
        has_status ? (const void *)closure->stream_callback : (const void *)closure->host_function;
    closure->id = ++collector.next_id;
    closure->origin =
        modules_locate(this_thread.runtime_callback ? this_thread.runtime_callback : function);
    this_thread.enqueued_path = closure->origin.path;
    this_thread.enqueued = (struct gp_callback_message){
        .id = closure->id,
        .address = closure->origin.offset,
        .correlation = data->correlationId,
        .context = data->contextUid,
        .stream = calls_stream_id(data->context, stream, is_per_thread),
    };
}

// Once the call has succeeded the closure may already have run and be gone.
static void on_leave(const CUpti_CallbackData *data) {
    if (*(const CUresult *)data->functionReturnValue != CUDA_SUCCESS) {
        free(this_thread.enqueuing);
    } else if (this_thread.enqueuing && this_thread.enqueued.id) {
        send_queued(&this_thread.enqueued, this_thread.enqueued_path);
    }
    this_thread.enqueuing = NULL;
}

void host_function_on_driver_call(const CUpti_CallbackData *data, bool has_status,
                                  bool is_per_thread) {
    if (data->callbackSite == CUPTI_API_ENTER) {
        on_enter(data, has_status, is_per_thread);
    } else {
        on_leave(data);
    }
}
