/* The subscriber, and what happens around each API call: callbacks, correlation ids and the call's
 * own record. */
#include "tracer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXTERNAL_DEPTH_LIMIT = 64
};

static const char *const call_names[][CALLBACK_ID_LIMIT] = {
#include "call_names.inc"
};

static _Thread_local struct {
    size_t depth;
    uint64_t ids[EXTERNAL_DEPTH_LIMIT];
} external[CUPTI_EXTERNAL_CORRELATION_KIND_SIZE];

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    if (domain > CUPTI_CB_DOMAIN_RUNTIME_API || cbid >= CALLBACK_ID_LIMIT ||
        !call_names[domain][cbid]) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    *name = call_names[domain][cbid];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    if (fake_switches()->subscribed || tracer.subscriber) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    CUptiResult result = attach();
    if (!result) {
        tracer.subscriber_data = userdata;
        tracer.subscriber = callback;
        *subscriber = (CUpti_SubscriberHandle)&tracer;
    }
    return result;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    if ((void *)subscriber != &tracer || domain >= CUPTI_CB_DOMAIN_SIZE ||
        cbid >= CALLBACK_ID_LIMIT) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    tracer.callbacks[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain) {
    CUptiResult result = CUPTI_SUCCESS;
    for (CUpti_CallbackId id = 0; id < CALLBACK_ID_LIMIT && !result; id++) {
        result = cuptiEnableCallback(enable, subscriber, domain, id);
    }
    return result;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    if ((void *)subscriber != &tracer) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    for (int domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; domain++) {
        cuptiEnableDomain(0, subscriber, domain);
    }
    tracer.subscriber = NULL;
    return CUPTI_SUCCESS;
}

void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    CUpti_CallbackFunc subscriber = tracer.subscriber;
    if (subscriber && tracer.callbacks[domain][id]) {
        subscriber(tracer.subscriber_data, domain, id, data);
    }
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   uint64_t id) {
    if (kind >= CUPTI_EXTERNAL_CORRELATION_KIND_SIZE ||
        external[kind].depth == EXTERNAL_DEPTH_LIMIT) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    external[kind].ids[external[kind].depth++] = id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  uint64_t *lastId) {
    if (kind >= CUPTI_EXTERNAL_CORRELATION_KIND_SIZE) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    if (external[kind].depth == 0) {
        return CUPTI_ERROR_QUEUE_EMPTY;
    }
    external[kind].depth--;
    if (lastId) {
        *lastId = external[kind].ids[external[kind].depth];
    }
    return CUPTI_SUCCESS;
}

static void emit_external_ids(uint32_t correlation) {
    for (int kind = 0; kind < CUPTI_EXTERNAL_CORRELATION_KIND_SIZE; kind++) {
        if (external[kind].depth && tracer.kinds[CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION]) {
            CUpti_ActivityExternalCorrelation record = {
                .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
                .externalKind = kind,
                .externalId = external[kind].ids[external[kind].depth - 1],
                .correlationId = correlation,
            };
            emit(&record, sizeof record, NULL);
        }
    }
}

/* A driver call shares the id of the runtime call that made it. */
static uint32_t id_of(struct fake_call *call) {
    if (call->attachment != tracer.attachment) {
        return 0; /* it began before this attachment */
    }
    while (!call->correlation_id) {
        call->correlation_id =
            call->outer && id_of(call->outer) ? id_of(call->outer) : ++tracer.last_correlation_id;
    }
    return call->correlation_id;
}

uint32_t correlation_id(void) {
    return id_of(fake_current_call());
}

static void notify_call(struct fake_call *call, CUpti_ApiCallbackSite site) {
    if (!tracer.callbacks[call->domain][call->id]) {
        return;
    }
    CUcontext context = fake_current_context();
    CUpti_CallbackData data = {
        .callbackSite = site,
        .functionName = call->name,
        .functionParams = call->params,
        .functionReturnValue = &call->result,
        .symbolName = call->kernel ? call->kernel->name : NULL,
        .context = context,
        .contextUid = context ? context->id : 0,
        .correlationData = &call->correlation_data,
        .correlationId = id_of(call),
    };
    notify(call->domain, call->id, &data);
}

/* It touches the session after the callback, even if that has finalized. */
static void notify_in_session(struct fake_call *call, CUpti_ApiCallbackSite site) {
    const struct session *session = tracer.session;
    notify_call(call, site);
    if (session && session->seal != SESSION_SEAL) {
        fputs("fake CUPTI: cuptiFinalize has freed what this thread is using\n", stderr);
        abort();
    }
}

void on_enter(struct fake_call *call) {
    call->attachment = tracer.attachment;
    notify_in_session(call, CUPTI_API_ENTER);
    call->recorded = !call->outer && tracer.recorded_calls[call->domain][call->id];
    if (call->recorded) {
        emit_external_ids(id_of(call));
        call->start = timestamp();
    }
}

/* The record is written only now, so a blocked call has none. */
void on_exit_call(struct fake_call *call) {
    if (call->attachment != tracer.attachment) {
        return;
    }
    if (call->recorded && tracer.attached) {
        bool driver = call->domain == CUPTI_CB_DOMAIN_DRIVER_API;
        static _Thread_local uint32_t process_id;
        process_id = process_id ? process_id : (uint32_t)getpid();
        CUpti_ActivityAPI record = {
            .kind = driver ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME,
            .cbid = call->id,
            .start = call->start,
            .end = timestamp(),
            .processId = process_id,
            .threadId = thread_id(),
            .correlationId = call->correlation_id,
            .returnValue = call->result,
        };
        emit(&record, sizeof record, NULL);
    }
    notify_in_session(call, CUPTI_API_EXIT);
}
