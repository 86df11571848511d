// The category and arguments of each kind's slices. Unknown values are left out.
//
// Holistic Trace Analysis takes whatever has a "stream" for GPU work, and expects one CPU slice for
// each "correlation". So slices that are neither call those by other names.
#include "export/describe.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>

#include "gpuperf/memory.h"
#include "group/occupancy.h"

#define ADD(type, key, value) add(slice, GP_ARGUMENT_##type, key, sizeof(key) - 1, value)

static void add(struct gp_slice *slice, enum gp_argument_type type, const char *key,
                size_t key_size, int64_t value) {
    if (value != GP_NULL && (type != GP_ARGUMENT_REAL || isfinite(gp_to_real(value)))) {
        assert(slice->argument_count < GP_MOST_ARGUMENTS);
        slice->arguments[slice->argument_count++] =
            (struct gp_argument){.key = key, .key_size = key_size, .type = type, .value = value};
    }
}

static void add_triple(struct gp_slice *slice, const char *key, const int64_t *triple) {
    if (triple[0] != GP_NULL && triple[1] != GP_NULL && triple[2] != GP_NULL) {
        add(slice, GP_ARGUMENT_TRIPLE, key, strlen(key), 0);
        slice->arguments[slice->argument_count - 1].triple = triple;
    }
}

static int64_t thousandths(double value) {
    return value >= 0 && value < 1e15 ? (int64_t)(value * 1000 + 0.5) : GP_NULL;
}

static int64_t ordinal_of(const struct gp_trace *trace, int64_t device) {
    return GP_GET(trace, device, device)->ordinal;
}

static void add_work(struct gp_slice *slice, const struct gp_trace *trace,
                     const struct gp_graph_row *work, int32_t pid) {
    const struct gp_stream_row *stream = GP_GET(trace, stream, work->stream);
    ADD(INTEGER, "device", ordinal_of(trace, stream->device));
    ADD(INTEGER, "context", stream->context);
    ADD(INTEGER, "stream", stream->number);
    ADD(INTEGER, "correlation", work->correlation);
    ADD(INTEGER, "process", pid);
    ADD(INTEGER, "graph id", work->graph);
    ADD(INTEGER, "graph node id", work->node);
    ADD(INTEGER, "unfinished", work->unfinished);
}

static double product(const int64_t *triple) {
    bool is_known = triple[0] > 0 && triple[1] > 0 && triple[2] > 0;
    return is_known ? (double)triple[0] * (double)triple[1] * (double)triple[2] : NAN;
}

// torch.profiler's estimate is the theoretical occupancy, or less if the grid is too small for it.
static void add_load(struct gp_slice *slice, const struct gp_device_row *device,
                     const struct gp_shape_row *shape) {
    const int64_t *fields = (const int64_t *)shape;
    double blocks = product(fields + GP_FIELD(shape, grid_x)) / (double)device->sm_count;
    double threads = blocks * product(fields + GP_FIELD(shape, block_x));
    ADD(THOUSANDTHS, "blocks per SM", thousandths(blocks));
    if (device->warp_size > 0) {
        ADD(THOUSANDTHS, "warps per SM", thousandths(threads / (double)device->warp_size));
    }
    int64_t occupancy = gp_occupancy(device, shape);
    if (occupancy != GP_NULL && device->threads_per_sm > 0) {
        double share =
            GP_MIN((double)occupancy / GP_FULL_OCCUPANCY, threads / (double)device->threads_per_sm);
        ADD(THOUSANDTHS, "est. achieved occupancy %", thousandths(100 * share));
    }
}

// A launch is a shape on a stream, which tells the device and may be unknown.
static int64_t launch_of(const struct gp_kernel_row *kernel) {
    int64_t stream = kernel->stream == GP_NULL ? 0 : kernel->stream + 1;
    return kernel->shape == GP_NULL ? GP_NULL : stream << 32 | kernel->shape;
}

void gp_describe_launch(const struct gp_trace *trace, int64_t launch, struct gp_slice *slice) {
    const struct gp_shape_row *shape = GP_GET(trace, shape, (uint32_t)launch);
    const int64_t *fields = (const int64_t *)shape;
    int64_t stream = launch >> 32 ? (launch >> 32) - 1 : GP_NULL;
    const struct gp_device_row *device =
        GP_GET(trace, device, GP_GET(trace, stream, stream)->device);
    slice->argument_count = 0;
    add_triple(slice, "grid", fields + GP_FIELD(shape, grid_x));
    add_triple(slice, "block", fields + GP_FIELD(shape, block_x));
    add_triple(slice, "cluster", fields + GP_FIELD(shape, cluster_x));
    ADD(INTEGER, "registers per thread", shape->registers);
    ADD(INTEGER, "shared memory", shape->shared);
    if (device->sm_count > 0) {
        add_load(slice, device, shape);
    }
}

static void add_kernel(struct gp_slice *slice, const struct gp_kernel_row *kernel) {
    ADD(LAUNCH, "launch", launch_of(kernel));
    ADD(MEMBERS, "arguments", kernel->arguments);
}

static void add_transfer(struct gp_slice *slice, int64_t bytes, int64_t duration_ns) {
    ADD(INTEGER, "bytes", bytes);
    if (duration_ns > 0) {
        ADD(THOUSANDTHS, "memory bandwidth (GB/s)",
            thousandths((double)bytes / (double)duration_ns));
    }
}

static void add_memcpy(struct gp_slice *slice, const struct gp_trace *trace,
                       const struct gp_memcpy_row *copy) {
    add_transfer(slice, copy->bytes, copy->duration);
    ADD(INTEGER, "fromDevice", ordinal_of(trace, copy->source_device));
    ADD(INTEGER, "toDevice", ordinal_of(trace, copy->destination_device));
    ADD(INTEGER, "batch", copy->batch);
}

static void add_memset(struct gp_slice *slice, const struct gp_memset_row *set) {
    add_transfer(slice, set->bytes, set->duration);
    ADD(INTEGER, "value", set->value);
}

static void describe_api(struct gp_slice *slice, const struct gp_trace *trace,
                         const struct gp_api_row *call) {
    const char *name = gp_trace_text(trace, call->name);
    bool is_driver = name && name[0] == 'c' && name[1] == 'u' && isupper((unsigned char)name[2]);
    slice->category = is_driver ? "cuda_driver" : "cuda_runtime";
    ADD(INTEGER, "External id", call->external);
    ADD(INTEGER, "correlation", call->correlation);
    ADD(INTEGER, "result", call->result);
}

// NULL for a source that is its own category.
static const char *range_category(const char *source) {
    if (!source || strcmp(source, GP_SOURCE_ANNOTATION) == 0) {
        return GP_CATEGORY_ANNOTATION;
    }
    if (strcmp(source, GP_SOURCE_OPERATOR) == 0) {
        return "cpu_op";
    }
    return strcmp(source, GP_SOURCE_PYTHON) == 0 ? "python_function" : NULL;
}

static void describe_range(struct gp_slice *slice, const struct gp_trace *trace,
                           const struct gp_range_row *range) {
    slice->category = range_category(gp_trace_text(trace, range->source));
    slice->category_text = range->source;
    ADD(INTEGER, "External id", range->external);
    ADD(INTEGER, "Sequence number", range->sequence);
    ADD(TEXT, "domain", range->domain);
    ADD(TEXT, "category", range->category);
    ADD(REAL, "payload", range->payload);
    ADD(INTEGER, "end tid", GP_GET(trace, thread, range->end_thread)->tid);
    ADD(INTEGER, "unfinished", range->unfinished);
    ADD(MEMBERS, "arguments", range->arguments);
}

static void describe_wait(struct gp_slice *slice, const struct gp_trace *trace,
                          const struct gp_wait_row *wait, int32_t pid) {
    slice->category = "cuda_sync";
    ADD(INTEGER, "device", ordinal_of(trace, wait->device));
    ADD(INTEGER, "stream", GP_GET(trace, stream, wait->stream)->number);
    ADD(INTEGER, "correlation", wait->correlation);
    ADD(INTEGER, "process", pid);
    ADD(INTEGER, "event", wait->event);
}

static void describe_callback(struct gp_slice *slice, const struct gp_trace *trace,
                              const struct gp_callback_row *callback) {
    slice->category = "cuda_callback";
    ADD(INTEGER, "device", ordinal_of(trace, GP_GET(trace, stream, callback->stream)->device));
    ADD(INTEGER, "held stream", GP_GET(trace, stream, callback->stream)->number);
    ADD(INTEGER, "call correlation", callback->correlation);
    ADD(INTEGER, "ran on tid", GP_GET(trace, thread, callback->thread)->tid);
    ADD(INTEGER, "status", callback->status);
    ADD(INTEGER, "unfinished", callback->unfinished);
}

static void describe_sample(struct gp_slice *slice, const struct gp_trace *trace,
                            const struct gp_sample_row *sample) {
    const struct gp_frame_row *frame =
        GP_GET(trace, frame, GP_GET(trace, stack, sample->stack)->frame);
    slice->category = "sample";
    slice->name = frame->function == GP_NULL ? frame->module : frame->function;
    ADD(TEXT, "file", frame->file);
    ADD(INTEGER, "line", frame->line);
    ADD(INTEGER, "cpu", sample->cpu);
}

// Every plain field, under its name in the schema.
static void describe_by_schema(struct gp_slice *slice, const struct gp_trace *trace,
                               const struct gp_event *event) {
    const struct gp_kind_info *kind = &gp_kinds[event->kind];
    slice->category = kind->name;
    for (int position = 0; position < kind->field_count; position++) {
        const struct gp_field *field = &kind->fields[position];
        int64_t value = event->fields[position];
        size_t size = strlen(field->name);
        if (field->role == GP_ROLE_CORRELATION) {
            ADD(INTEGER, "call correlation", value);
        } else if (field->role != GP_ROLE_NONE && field->role != GP_ROLE_BYTES) {
            continue;
        } else if (field->type == GP_TYPE_DEVICE) {
            add(slice, GP_ARGUMENT_INTEGER, field->name, size, ordinal_of(trace, value));
        } else if (field->type == GP_TYPE_TEXT) {
            add(slice, GP_ARGUMENT_TEXT, field->name, size, value);
        } else if (!gp_is_reference(field->type)) {
            add(slice, field->type == GP_TYPE_REAL ? GP_ARGUMENT_REAL : GP_ARGUMENT_INTEGER,
                field->name, size, value);
        }
    }
}

void gp_describe(const struct gp_trace *trace, const struct gp_event *event, int32_t pid,
                 struct gp_slice *slice) {
    const void *row = event->fields;
    slice->argument_count = 0;
    if (GP_KIND_BIT(event->kind) & GP_GPU_KINDS) {
        add_work(slice, trace, row, pid);
    }
    switch (event->kind) {
    case GP_KERNEL:
        slice->category = "kernel";
        add_kernel(slice, row);
        break;
    case GP_MEMCPY:
        slice->category = "gpu_memcpy";
        add_memcpy(slice, trace, row);
        break;
    case GP_MEMSET:
        slice->category = "gpu_memset";
        add_memset(slice, row);
        break;
    case GP_GRAPH:
        slice->category = "gpu_graph";
        break;
    case GP_API:
        describe_api(slice, trace, row);
        break;
    case GP_RANGE:
        describe_range(slice, trace, row);
        break;
    case GP_SAMPLE:
        describe_sample(slice, trace, row);
        break;
    case GP_WAIT:
        describe_wait(slice, trace, row, pid);
        break;
    case GP_CALLBACK:
        describe_callback(slice, trace, row);
        ADD(INTEGER, "process", pid);
        break;
    case GP_MIGRATION:
        describe_by_schema(slice, trace, event);
        ADD(INTEGER, "process", pid);
        break;
    default:
        describe_by_schema(slice, trace, event);
    }
}
