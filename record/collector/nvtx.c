// Implements NVTX by filling its tables, which works before CUDA starts and without CUPTI. Every
// message carries its own text, so that nothing depends on another thread's having been read.
#include <stdlib.h>
#include <wchar.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "../utf8.h"
#include "collector.h"

#define LONGEST_DOMAIN_NAME 1024

// In UTF-8, whatever the locale. The caller frees it.
static char *narrow(const wchar_t *wide) {
    char *text = wide ? malloc(4 * wcslen(wide) + 1) : NULL;
    char *out = text;
    for (; text && *wide; wide++) {
        out = put_utf8(out, (uint32_t)*wide);
    }
    if (text) {
        *out = '\0';
    }
    return text;
}

static const char *name_of(nvtxDomainHandle_t domain) {
    return domain ? ((const struct nvtx_domain *)domain)->name : "";
}

bool nvtx_is_nccl(const void *domain) {
    return domain && strcmp(name_of((nvtxDomainHandle_t)domain), NCCL_DOMAIN) == 0;
}

static bool read_payload(const nvtxEventAttributes_t *event, double *payload) {
    switch (event->payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
        *payload = (double)event->payload.ullValue;
        return true;
    case NVTX_PAYLOAD_TYPE_INT64:
        *payload = (double)event->payload.llValue;
        return true;
    case NVTX_PAYLOAD_TYPE_DOUBLE:
        *payload = event->payload.dValue;
        return true;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
        *payload = event->payload.uiValue;
        return true;
    case NVTX_PAYLOAD_TYPE_INT32:
        *payload = event->payload.iValue;
        return true;
    case NVTX_PAYLOAD_TYPE_FLOAT:
        *payload = event->payload.fValue;
        return true;
    default:
        return false;
    }
}

void nvtx_send_late_ends(void) {
    struct thread_state *thread = &this_thread;
    while (thread->late_end_count) {
        struct gp_range_end_message end = thread->late_ends[thread->late_end_count - 1];
        if (!link_send(GP_OUTGOING(end))) {
            return;
        }
        thread->late_end_count--;
    }
}

// Fills in the annotation, which is part of the message, and sends that with the event's text.
// `id` is 0 for a mark. A range is sent even between windows, since it may reach into the next.
static bool annotate(struct gp_outgoing *message, struct gp_annotation *annotation, uint64_t id,
                     nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    static const nvtxEventAttributes_t blank = {0};
    if (!event || event->size < sizeof *event) {
        event = &blank;
    }
    char *converted = NULL;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) {
        message->text = converted = narrow(event->message.unicode);
    } else if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) {
        message->text = event->message.ascii;
    } else if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) {
        message->text = (const char *)event->message.registered;
    }
    message->prefix = name_of(domain);
    annotation->domain_size = strlen(message->prefix);
    annotation->category = event->category;
    annotation->has_payload = read_payload(event, &annotation->payload);
    nvtx_send_late_ends();
    steering_catch_up();
    trigger_on_begin(message->text, id);
    annotation->edge_count = collector.windows.edge_count;
    annotation->time_ns = gp_now_ns();
    bool is_in_window = annotation->edge_count % 2 == 0;
    message->if_lost = is_in_window ? message->if_lost : GP_LOSS_NONE;
    bool is_sent = (is_in_window || id) && link_send(message);
    free(converted);
    return is_sent;
}

// Each domain has a stack of its own; they share one array.
static struct pushed_range *innermost(nvtxDomainHandle_t domain) {
    for (size_t i = this_thread.range_count; i > 0; i--) {
        if (this_thread.ranges[i - 1].domain == (const struct nvtx_domain *)domain) {
            return &this_thread.ranges[i - 1];
        }
    }
    return NULL;
}

// Returns the range's id, or 0 if it was lost.
static uint64_t begin(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event,
                      bool is_pushed) {
    struct gp_range_begin_message range = {.id = ++collector.next_id, .is_pushed = is_pushed};
    struct gp_outgoing *message = GP_OUTGOING(range, .if_lost = GP_LOSS_EVENT_NO_ROOM);
    uint64_t id = annotate(message, &range.annotation, range.id, domain, event) ? range.id : 0;
    if (!id) {
        trigger_on_loss(range.id);
    }
    if (id && range.annotation.edge_count % 2 == 0) {
        counters_begin(id, is_pushed, domain);
    }
    return id;
}

// A range that lost its end would claim all later work, so an end that finds no room is kept.
static void NVTX_API range_end(nvtxRangeId_t id) {
    struct thread_state *thread = &this_thread;
    struct gp_range_end_message end = {gp_now_ns(), id, collector.windows.edge_count};
    counters_end(id, end.time_ns);
    if (id && !link_send(GP_OUTGOING(end, .if_lost = GP_LOSS_DETAIL_NO_ROOM)) &&
        thread->late_end_count < COUNT_OF(thread->late_ends)) {
        thread->late_ends[thread->late_end_count++] = end;
    }
    trigger_on_end(id);
}

static void NVTX_API domain_range_end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    (void)domain;
    range_end(id);
}

static nvtxRangeId_t NVTX_API domain_start(nvtxDomainHandle_t domain,
                                           const nvtxEventAttributes_t *event) {
    return begin(domain, event, false);
}

static void NVTX_API domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    struct gp_mark_message mark = {0};
    annotate(GP_OUTGOING(mark, .if_lost = GP_LOSS_DETAIL_NO_ROOM), &mark.annotation, 0, domain,
             event);
}

static int NVTX_API domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    struct thread_state *thread = &this_thread;
    if (thread->range_count == thread->range_capacity) {
        size_t capacity = 2 * thread->range_capacity + 32;
        struct pushed_range *ranges = reallocarray(thread->ranges, capacity, sizeof *ranges);
        if (!ranges) {
            return NVTX_FAIL;
        }
        thread->ranges = ranges;
        thread->range_capacity = capacity;
    }
    const struct pushed_range *parent = innermost(domain);
    int depth = parent ? parent->depth + 1 : 0;
    uint64_t id = begin(domain, event, true);
    thread->ranges[thread->range_count++] =
        (struct pushed_range){(const struct nvtx_domain *)domain, id, depth};
    if (depth == 0 && nvtx_is_nccl(domain) && event && event->size >= sizeof *event &&
        event->messageType == NVTX_MESSAGE_TYPE_REGISTERED && event->message.registered) {
        struct payload payload = payloads_of_event(event);
        nccl_on_enter((const char *)event->message.registered, &payload);
    }
    return depth;
}

static int NVTX_API domain_pop(nvtxDomainHandle_t domain) {
    struct pushed_range *range = innermost(domain);
    if (!range) {
        if (link_is_open()) {
            collector.link.shared->unmatched_pops++;
        }
        return -1;
    }
    if (range->depth == 0 && nvtx_is_nccl(domain)) {
        nccl_on_leave();
    }
    range_end(range->id);
    int depth = range->depth;
    size_t later = this_thread.ranges + --this_thread.range_count - range;
    memmove(range, range + 1, later * sizeof *range);
    return depth;
}

int nvtx_push(void *domain, const void *event) {
    return domain_push(domain, event);
}

int nvtx_pop(void *domain) {
    return domain_pop(domain);
}

static int NVTX_API pop(void) {
    return domain_pop(NULL);
}

#define EVENT(type, member, text) \
    (&(nvtxEventAttributes_t){    \
        .size = sizeof(nvtxEventAttributes_t), .messageType = (type), .message.member = (text)})

// The Ex, A and W forms of a call in the default domain. `pass` is `return`, or nothing.
#define DEFAULT_DOMAIN_FORMS(result, pass, name)                           \
    static result NVTX_API name##_ex(const nvtxEventAttributes_t *event) { \
        pass domain_##name(NULL, event);                                   \
    }                                                                      \
    static result NVTX_API name##_a(const char *text) {                    \
        pass name##_ex(EVENT(NVTX_MESSAGE_TYPE_ASCII, ascii, text));       \
    }                                                                      \
    static result NVTX_API name##_w(const wchar_t *text) {                 \
        pass name##_ex(EVENT(NVTX_MESSAGE_TYPE_UNICODE, unicode, text));   \
    }
DEFAULT_DOMAIN_FORMS(void, , mark)
DEFAULT_DOMAIN_FORMS(nvtxRangeId_t, return, start)
DEFAULT_DOMAIN_FORMS(int, return, push)

// A registered string's handle is a copy of its text.
static const char *NVTX_API register_a(nvtxDomainHandle_t domain, const char *text) {
    (void)domain;
    return text ? strdup(text) : NULL;
}

static const char *NVTX_API register_w(nvtxDomainHandle_t domain, const wchar_t *text) {
    (void)domain;
    return narrow(text);
}

// Two libraries that use one name share a domain, and so its stack.
struct nvtx_domain *NVTX_API nvtx_create_domain(const char *name) {
    struct nvtx_domain *head = collector.domains;
    for (struct nvtx_domain *known = head; known && name; known = known->next) {
        if (strncmp(known->name, name, LONGEST_DOMAIN_NAME) == 0) {
            return known;
        }
    }
    size_t length = name ? strnlen(name, LONGEST_DOMAIN_NAME) : 0;
    struct nvtx_domain *domain = length ? calloc(1, sizeof *domain + length + 1) : NULL;
    if (domain) {
        memcpy(domain->name, name, length);
        do {
            domain->next = head;
        } while (!atomic_compare_exchange_weak(&collector.domains, &head, domain));
    }
    return domain;
}

static struct nvtx_domain *NVTX_API create_domain_w(const wchar_t *wide) {
    char *name = narrow(wide);
    struct nvtx_domain *domain = nvtx_create_domain(name);
    free(name);
    return domain;
}

static void NVTX_API name_domain_category_a(nvtxDomainHandle_t domain, uint32_t number,
                                            const char *name) {
    struct gp_category_message category = {number, strlen(name_of(domain))};
    link_send(GP_OUTGOING(category, .prefix = name_of(domain), .text = name));
}

static void NVTX_API name_domain_category_w(nvtxDomainHandle_t domain, uint32_t number,
                                            const wchar_t *wide) {
    char *name = narrow(wide);
    name_domain_category_a(domain, number, name);
    free(name);
}

static void NVTX_API name_category_a(uint32_t number, const char *name) {
    name_domain_category_a(NULL, number, name);
}

static void NVTX_API name_category_w(uint32_t number, const wchar_t *name) {
    name_domain_category_w(NULL, number, name);
}

static void NVTX_API name_thread_a(uint32_t tid, const char *name) {
    size_t size = name ? strlen(name) : 0;
    struct gp_thread_message thread = {tid, size, true};
    if (size && size <= UINT16_MAX) {
        link_send(GP_OUTGOING(thread, .prefix = name));
    }
}

static void NVTX_API name_thread_w(uint32_t tid, const wchar_t *wide) {
    char *name = narrow(wide);
    name_thread_a(tid, name);
    free(name);
}

static void NVTX_API name_stream_a(CUstream stream, const char *name) {
    if (attachment_hold()) {
        struct gp_stream_name_message named = {calls_stream_id(NULL, stream, false)};
        link_send(GP_OUTGOING(named, .text = name));
        attachment_release();
    }
}

static void NVTX_API name_stream_w(CUstream stream, const wchar_t *wide) {
    char *name = narrow(wide);
    name_stream_a(stream, name);
    free(name);
}

#define SLOT(module, call, function) \
    { NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##call, (NvtxFunctionPointer)(function) }

static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} slots[] = {
    SLOT(CORE, MarkEx, mark_ex),
    SLOT(CORE, MarkA, mark_a),
    SLOT(CORE, MarkW, mark_w),
    SLOT(CORE, RangeStartEx, start_ex),
    SLOT(CORE, RangeStartA, start_a),
    SLOT(CORE, RangeStartW, start_w),
    SLOT(CORE, RangeEnd, range_end),
    SLOT(CORE, RangePushEx, push_ex),
    SLOT(CORE, RangePushA, push_a),
    SLOT(CORE, RangePushW, push_w),
    SLOT(CORE, RangePop, pop),
    SLOT(CORE, NameCategoryA, name_category_a),
    SLOT(CORE, NameCategoryW, name_category_w),
    SLOT(CORE, NameOsThreadA, name_thread_a),
    SLOT(CORE, NameOsThreadW, name_thread_w),
    SLOT(CORE2, DomainMarkEx, domain_mark),
    SLOT(CORE2, DomainRangeStartEx, domain_start),
    SLOT(CORE2, DomainRangeEnd, domain_range_end),
    SLOT(CORE2, DomainRangePushEx, domain_push),
    SLOT(CORE2, DomainRangePop, domain_pop),
    SLOT(CORE2, DomainNameCategoryA, name_domain_category_a),
    SLOT(CORE2, DomainNameCategoryW, name_domain_category_w),
    SLOT(CORE2, DomainRegisterStringA, register_a),
    SLOT(CORE2, DomainRegisterStringW, register_w),
    SLOT(CORE2, DomainCreateA, nvtx_create_domain),
    SLOT(CORE2, DomainCreateW, create_domain_w),
    SLOT(CUDA, NameCuStreamA, name_stream_a),
    SLOT(CUDA, NameCuStreamW, name_stream_w),
    SLOT(CUDART, NameCudaStreamA, name_stream_a),
    SLOT(CUDART, NameCudaStreamW, name_stream_w),
};

bool nvtx_fill_tables(nvtx_export_table get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || callbacks->struct_size < sizeof *callbacks) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        NvtxFunctionTable table = NULL;
        unsigned last_id = 0;
        if (callbacks->GetModuleFunctionTable(slots[i].module, &table, &last_id) && table &&
            slots[i].id <= last_id && table[slots[i].id]) {
            *table[slots[i].id] = slots[i].function;
        }
    }
    return true;
}
