// The least that a CUPTI tracer can cost: it turns on what a whole recording needs, counts the
// kernels, and keeps nothing. A baseline to measure against, not a model of a collector.
#include <cupti.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (4U << 20)
#define MOST_SPARE_BUFFERS 64
#define FLUSH_PERIOD_US 100000
#define TRY(call) complain_of(call, #call)

// CUPTI's buffer callbacks take no argument of ours.
static struct {
    pthread_mutex_t lock;
    uint8_t *spare[MOST_SPARE_BUFFERS];
    int spare_count;
    long kernels;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const char *const recorded_calls[] = {"Launch",      "Memcpy",   "Memset",      "Malloc",
                                             "Free",        "MemAlloc", "Synchronize", "WaitEvent",
                                             "EventRecord", NULL};
static const char *const waiting_calls[] = {"Synchronize", "WaitEvent", "EventRecord", NULL};

static void complain_of(CUptiResult result, const char *call) {
    if (result != CUPTI_SUCCESS) {
        fprintf(stderr, "floor: %s failed with %d\n", call, result);
    }
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    pthread_mutex_lock(&pool.lock);
    *buffer = pool.spare_count ? pool.spare[--pool.spare_count] : calloc(1, BUFFER_BYTES);
    pthread_mutex_unlock(&pool.lock);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
    (void)context;
    (void)stream;
    (void)size;
    long kernels = 0;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        kernels += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    }
    memset(buffer, 0, used);
    pthread_mutex_lock(&pool.lock);
    pool.kernels += kernels;
    if (pool.spare_count < MOST_SPARE_BUFFERS) {
        pool.spare[pool.spare_count++] = buffer;
    } else {
        free(buffer);
    }
    pthread_mutex_unlock(&pool.lock);
}

static void CUPTIAPI ignore_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)user;
    (void)domain;
    (void)id;
    (void)data;
}

static void *flush_often(void *unused) {
    for (;;) {
        usleep(FLUSH_PERIOD_US);
        cuptiActivityFlushAll(0);
    }
    return unused;
}

// The benchmark reads this line, since a floor that traced nothing would pass for a cheap one.
static void finish(void) {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    fprintf(stderr, "floor: %ld kernels\n", pool.kernels);
}

static bool is_among(CUpti_CallbackDomain domain, int id, const char *const *parts) {
    const char *name;
    if (cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS) {
        return false;
    }
    while (*parts && !strstr(name, *parts)) {
        parts++;
    }
    return *parts != NULL;
}

static void turn_on(CUpti_ActivityAttribute attribute) {
    uint8_t yes = 1;
    size_t size = sizeof yes;
    TRY(cuptiActivitySetAttribute(attribute, &size, &yes));
}

static void trace_calls(void) {
    for (int id = 1; id < CUPTI_RUNTIME_TRACE_CBID_SIZE; id++) {
        if (is_among(CUPTI_CB_DOMAIN_RUNTIME_API, id, recorded_calls)) {
            cuptiActivityEnableRuntimeApi(id, 1);
        }
    }
    for (int id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++) {
        if (is_among(CUPTI_CB_DOMAIN_DRIVER_API, id, recorded_calls)) {
            cuptiActivityEnableDriverApi(id, 1);
        }
    }
    CUpti_SubscriberHandle subscriber = NULL;
    TRY(cuptiSubscribe(&subscriber, ignore_call, NULL));
    for (int id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++) {
        if (is_among(CUPTI_CB_DOMAIN_DRIVER_API, id, waiting_calls)) {
            cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        }
    }
}

int InitializeInjection(void) {
    turn_on(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER);
    turn_on(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED);
    TRY(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
    TRY(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    TRY(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    TRY(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
    TRY(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMORY2));
    TRY(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_OVERHEAD));
    trace_calls();
    pthread_t flusher;
    pthread_create(&flusher, NULL, flush_often, NULL);
    atexit(finish);
    return 1;
}
