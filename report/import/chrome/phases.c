// Decides what an event is from its phase and category, and writes those that are instants.
#include "chrome.h"
#include "import/codings.h"
#include "import/decimal.h"

#define TORCH_DEVICE_CPU 0
#define MOST_WAITING_MARKS 1024

static const struct {
    const char *name;
    enum gp_activity activity;
    bool is_ambiguous; // Other tools use the word too: Kineto's events have a correlation id.
} categories[] = {
    {"cpu_op", GP_ACTIVITY_OPERATOR, false},
    {"user_annotation", GP_ACTIVITY_ANNOTATION, false},
    {"python_function", GP_ACTIVITY_PYTHON, false},
    {"cuda_runtime", GP_ACTIVITY_API, false},
    {"cuda_driver", GP_ACTIVITY_API, false},
    {"xpu_runtime", GP_ACTIVITY_API, true},
    {"mtia_runtime", GP_ACTIVITY_API, true},
    {"privateuse1_runtime", GP_ACTIVITY_API, true},
    {"privateuse1_driver", GP_ACTIVITY_API, true},
    {"overhead", GP_ACTIVITY_OVERHEAD, false},
    {"gpu_user_annotation", GP_ACTIVITY_PROJECTION, false},
    {"recorded_window", GP_ACTIVITY_WINDOW, false},
    {"kernel", GP_ACTIVITY_KERNEL, false},
    {"gpu_memcpy", GP_ACTIVITY_MEMCPY, false},
    {"gpu_memset", GP_ACTIVITY_MEMSET, false},
    {"gpu_graph", GP_ACTIVITY_GRAPH, false},
    {"cuda_sync", GP_ACTIVITY_WAIT, false},
    {"cuda_event", GP_ACTIVITY_WAIT, true},
    // Until 2022.
    {"Operator", GP_ACTIVITY_OPERATOR, false},
    {"Runtime", GP_ACTIVITY_API, true},
    {"Kernel", GP_ACTIVITY_KERNEL, true},
    {"Memcpy", GP_ACTIVITY_MEMCPY, true},
    {"Memset", GP_ACTIVITY_MEMSET, true},
};

void gp_index_categories(struct gp_chrome *chrome) {
    for (size_t row = 0; row < GP_COUNT_OF(categories); row++) {
        gp_index_word(&chrome->categories, categories[row].name, row);
    }
}

static enum gp_activity activity_of(const struct gp_chrome *chrome) {
    const struct gp_raw_event *raw = &chrome->raw;
    int row = gp_find_word(&chrome->categories, gp_contents(&raw->category));
    if (row >= 0 && (!categories[row].is_ambiguous || raw->event.facts.correlation != GP_NULL)) {
        return categories[row].activity;
    }
    bool is_session = gp_equals(gp_contents(&raw->category), "Trace") &&
                      gp_begins_with(gp_contents(&raw->name), "PyTorch Profiler");
    return is_session ? GP_ACTIVITY_SESSION : GP_ACTIVITY_OTHER;
}

static struct gp_chars source_of(const struct gp_raw_event *raw) {
    struct gp_chars name = gp_contents(&raw->name);
    switch (raw->event.activity) {
    case GP_ACTIVITY_OPERATOR:
        // Before 2022 a step was an operator like any other.
        return gp_chars_of(gp_begins_with(name, "ProfilerStep#") ? GP_SOURCE_ANNOTATION
                                                                 : GP_SOURCE_OPERATOR);
    case GP_ACTIVITY_PYTHON:
        return gp_chars_of(gp_begins_with(name, "nn.Module: ") ? GP_SOURCE_MODULE
                                                               : GP_SOURCE_PYTHON);
    case GP_ACTIVITY_OTHER:
        return raw->category.size ? gp_contents(&raw->category) : gp_chars_of(GP_SOURCE_ANNOTATION);
    default:
        return gp_chars_of(GP_SOURCE_ANNOTATION);
    }
}

static void keep_nvtx_details(struct gp_builder *builder, struct gp_raw_event *raw) {
    struct gp_chars domain = gp_arguments_find(&raw->arguments, "domain");
    struct gp_chars category = gp_arguments_find(&raw->arguments, "category");
    struct gp_chars payload = gp_arguments_find(&raw->arguments, "payload");
    raw->event.domain = gp_pooled_text(builder, GP_POOL_RANGE_NAMES, domain);
    raw->event.category = gp_pooled_text(builder, GP_POOL_RANGE_NAMES, category);
    raw->event.payload = payload.bytes ? gp_parse_real(payload) : GP_NULL;
}

static void keep_range_texts(struct gp_builder *builder, struct gp_raw_event *raw) {
    struct gp_event *event = &raw->event;
    event->name = gp_pooled_text(builder, GP_POOL_RANGE_NAMES, gp_contents(&raw->name));
    event->source = gp_pooled_text(builder, GP_POOL_NAMES, source_of(raw));
    if (raw->arguments.is_own) {
        keep_nvtx_details(builder, raw);
    }
    gp_arguments_restore_facts(&raw->arguments, event);
    event->arguments = gp_arguments_finish(&raw->arguments, builder, GP_POOL_RANGE_ARGUMENTS);
}

// Makes the raw event's span one that can outlive it.
static struct gp_event *keep_span(struct gp_chrome *chrome) {
    struct gp_builder *builder = chrome->builder;
    struct gp_raw_event *raw = &chrome->raw;
    struct gp_event *event = &raw->event;
    struct gp_chars name = gp_contents(&raw->name);
    event->activity = activity_of(chrome);
    if (event->activity <= GP_ACTIVITY_PYTHON) {
        keep_range_texts(builder, raw);
    } else if (event->activity == GP_ACTIVITY_API) {
        event->name = gp_api_name(builder, name);
    } else if (event->activity == GP_ACTIVITY_KERNEL) {
        event->name = gp_kernel_name(builder, name);
        event->arguments = gp_arguments_finish(&raw->arguments, builder, GP_POOL_KERNEL_ARGUMENTS);
        gp_learn_collective(chrome, event->arguments, &raw->arguments);
    } else if (event->activity == GP_ACTIVITY_MEMCPY || event->activity == GP_ACTIVITY_MEMSET) {
        event->name = gp_pooled_text(builder, GP_POOL_NAMES, name);
        gp_learn_copy_name(chrome, event->name, name);
    } else if (event->activity != GP_ACTIVITY_PROJECTION) {
        bool is_record = gp_equals(gp_contents(&raw->category), "cuda_event");
        event->name =
            gp_pooled_text(builder, GP_POOL_NAMES, is_record ? gp_chars_of(GP_WAIT_RECORD) : name);
    }
    return event;
}

static int64_t hash_of(const struct gp_buffer *text) {
    return gp_hash(text->bytes, text->size);
}

static bool is_async(const struct gp_raw_event *raw) {
    return raw->phase != 'B' && raw->phase != 'E';
}

static int64_t stack_of(const struct gp_raw_event *raw) {
    return is_async(raw) ? GP_KEY(raw->event.pid, hash_of(&raw->category), hash_of(&raw->id))
                         : GP_KEY(raw->event.pid, raw->event.tid);
}

static void add_beginning(struct gp_chrome *chrome) {
    struct gp_raw_event *raw = &chrome->raw;
    struct gp_open_span span = {
        .event = *keep_span(chrome),
        .written_name = hash_of(&raw->name),
        .is_async = is_async(raw),
    };
    gp_begin_span(chrome, stack_of(raw), &span);
}

static void add_end(struct gp_chrome *chrome) {
    struct gp_raw_event *raw = &chrome->raw;
    raw->event.arguments =
        gp_arguments_finish(&raw->arguments, chrome->builder, GP_POOL_RANGE_ARGUMENTS);
    gp_end_span(chrome, stack_of(raw), raw->name.size ? hash_of(&raw->name) : GP_NULL, &raw->event);
}

static void add_allocation(struct gp_builder *builder, const struct gp_event *event) {
    const struct gp_event_facts *facts = &event->facts;
    bool is_host = facts->memory_device_type == TORCH_DEVICE_CPU;
    struct gp_allocation_row row =
        GP_ROW(allocation, .start = event->start, .correlation = facts->correlation,
               .bytes = llabs(facts->memory_bytes), .address = facts->memory_address);
    row.name = gp_name(builder, facts->memory_bytes < 0 ? GP_FREE : GP_ALLOCATE);
    row.memory = gp_name(builder, is_host ? "Host" : "Device");
    row.device = is_host ? GP_NULL : gp_device_of(builder, facts->memory_device);
    gp_write(builder->writer, gp_process_of(builder, event->pid), &row);
}

static int64_t known_process(const struct gp_chrome *chrome) {
    return gp_known_or(chrome->launches.latest_caller, chrome->launches.latest_host);
}

// Kineto gives its global instants made-up pids, which are no processes. So they wait for a real
// one.
void gp_release_global_marks(struct gp_chrome *chrome) {
    for (size_t i = 0; i < chrome->global_marks.count; i++) {
        const struct gp_global_mark *mark = &chrome->global_marks.items[i];
        int64_t process = known_process(chrome);
        process = process == GP_NULL ? gp_process_of(chrome->builder, mark->pid) : process;
        gp_write(chrome->builder->writer, process, &mark->row);
    }
    chrome->global_marks.count = 0;
}

static void add_mark(struct gp_chrome *chrome) {
    struct gp_builder *builder = chrome->builder;
    struct gp_raw_event *raw = &chrome->raw;
    const struct gp_event *event = &raw->event;
    keep_nvtx_details(builder, raw);
    struct gp_mark_row row = GP_ROW(mark, .start = event->start, .domain = event->domain,
                                    .category = event->category, .payload = event->payload);
    row.name = gp_pooled_text(builder, GP_POOL_RANGE_NAMES, gp_contents(&raw->name));
    if (!raw->is_global) {
        int64_t process = gp_process_of(builder, event->pid);
        row.thread = gp_thread_of(builder, process, event->tid);
        gp_write(builder->writer, process, &row);
        return;
    }
    GP_PUSH(chrome->global_marks, (struct gp_global_mark){row, event->pid});
    if (known_process(chrome) != GP_NULL || chrome->global_marks.count == MOST_WAITING_MARKS) {
        gp_release_global_marks(chrome);
    }
}

static void add_instant(struct gp_chrome *chrome) {
    struct gp_raw_event *raw = &chrome->raw;
    // A call or a kernel that is drawn as an instant was not timed.
    enum gp_activity activity = activity_of(chrome);
    if (activity == GP_ACTIVITY_API || activity >= GP_ACTIVITY_KERNEL) {
        gp_add_span(chrome, keep_span(chrome));
        return;
    }
    raw->event.duration = GP_NULL;
    gp_admit_times(chrome->builder, &raw->event.start, &raw->event.duration);
    if (raw->event.facts.memory_bytes != GP_NULL &&
        gp_equals(gp_contents(&raw->name), "[memory]")) {
        add_allocation(chrome->builder, &raw->event);
    } else {
        add_mark(chrome);
    }
}

// Each numeric argument is a series of its own.
static void add_counters(struct gp_builder *builder, struct gp_raw_event *raw) {
    raw->event.duration = GP_NULL;
    gp_admit_times(builder, &raw->event.start, &raw->event.duration);
    gp_arguments_restore_facts(&raw->arguments, &raw->event);
    size_t stem_size = raw->name.size;
    const char *key;
    struct gp_chars value;
    for (size_t cursor = 0; gp_arguments_next(&raw->arguments, &cursor, &key, &value);) {
        struct gp_counter_row row =
            GP_ROW(counter, .start = raw->event.start, .value = gp_parse_real(value));
        raw->name.size = stem_size;
        if (strcmp(key, "value") != 0 && !gp_equals(gp_contents(&raw->name), key)) {
            gp_buffer_append(&raw->name, " ", 1);
            gp_buffer_append(&raw->name, key, strlen(key));
        }
        row.name = gp_pooled_text(builder, GP_POOL_RANGE_NAMES, gp_contents(&raw->name));
        gp_write(builder->writer, gp_process_of(builder, raw->event.pid), &row);
    }
}

static void add_metadata(struct gp_builder *builder, const struct gp_raw_event *raw) {
    struct gp_chars value = gp_arguments_find(&raw->arguments, "name");
    if (value.size && gp_equals(gp_contents(&raw->name), "process_name")) {
        struct gp_process_row *process = gp_describe_process(builder, raw->event.pid);
        process->name = gp_pooled_text(builder, GP_POOL_NAMES, value);
    } else if (value.size && gp_equals(gp_contents(&raw->name), "thread_name")) {
        // Kineto writes "thread 1234 (python)".
        const char *opener = memchr(value.bytes, '(', value.size);
        if (gp_begins_with(value, "thread ") && opener && value.bytes[value.size - 1] == ')') {
            value = (struct gp_chars){opener + 1, value.bytes + value.size - opener - 2};
        }
        gp_name_thread(builder, raw->event.pid, raw->event.tid,
                       gp_pooled_text(builder, GP_POOL_NAMES, value));
    }
}

void gp_add_raw_event(struct gp_chrome *chrome) {
    struct gp_raw_event *raw = &chrome->raw;
    if (raw->phase == 'M' && gp_equals(gp_arguments_find(&raw->arguments, "exporter"), "gpuperf")) {
        gp_recognise_own(chrome);
    }
    if (raw->arguments.is_own && gp_take_own_event(chrome)) {
        return;
    }
    bool lacks_time = raw->has_bad_time || raw->event.start == GP_NULL;
    if (lacks_time && strchr("XBEbeSFiInRC", raw->phase)) {
        gp_omit(chrome->builder, GP_OMIT_TIME);
    }
    switch (raw->phase) {
    case 'X':
        gp_add_span(chrome, keep_span(chrome));
        break;
    case 'B':
    case 'b':
    case 'S':
        add_beginning(chrome);
        break;
    case 'E':
    case 'e':
    case 'F':
        add_end(chrome);
        break;
    case 'i':
    case 'I':
    case 'n':
    case 'R':
        add_instant(chrome);
        break;
    case 'C':
        add_counters(chrome->builder, raw);
        break;
    case 'M':
        add_metadata(chrome->builder, raw);
        break;
    // Flow arrows only draw what correlation ids and sequence numbers already say.
    case 's':
    case 't':
    case 'f':
        break;
    default:
        gp_omit(chrome->builder, GP_OMIT_PHASE);
    }
}
