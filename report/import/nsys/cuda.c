// The CUDA tables of an Nsight Systems export. The numbers of its enumerations are those of the
// export's ENUM_ tables, which older versions lack.
#include <stdio.h>

#include "nsys.h"

#define WORK_COLUMNS \
    start, end, globalPid, deviceId, contextId, streamId, correlationId, graphId, graphNodeId
// Expands its arguments first.
#define COLUMNS(...) GP_COLUMNS(__VA_ARGS__)
#define WORD(words, number) ((uint64_t)(number) < GP_COUNT_OF(words) ? (words)[number] : "Unknown")

enum {
    COPY_PEER = 10,
    COPY_FIRST_UNIFIED = 11,
    COPY_LAST_UNIFIED = 13,
};

static const char *const directions[] = {
    "Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
    "DtoA",    "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD",
};
static const char *const memory_kinds[] = {
    "Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static",
};
static const char *const wait_kinds[] = {
    "Unknown", GP_WAIT_EVENT, GP_WAIT_STREAM_ON_EVENT, GP_WAIT_STREAM, GP_WAIT_CONTEXT,
};

struct work {
    int64_t WORK_COLUMNS;
};

// 0 and all ones both mean "none".
static int64_t valid_id(int64_t id) {
    return id > 0 && id != UINT32_MAX ? id : GP_NULL;
}

static int64_t gpu_of(const struct gp_nsys *nsys, int64_t global_id, int64_t device) {
    int64_t key = GP_KEY(gp_global_pid(global_id), device);
    return gp_known_or(gp_map_get(&nsys->gpu_of, key, GP_NULL), device);
}

static int64_t device_of(struct gp_nsys *nsys, int64_t global_id, int64_t device) {
    return gp_device_of(nsys->builder, gpu_of(nsys, global_id, device));
}

static int64_t memory_kind(struct gp_nsys *nsys, int64_t kind) {
    return kind == GP_NULL ? GP_NULL : gp_name(nsys->builder, WORD(memory_kinds, kind));
}

// `row` begins with WORK_COLUMNS. Returns its process.
static int64_t read_work(struct gp_nsys *nsys, const void *row, int64_t name,
                         struct gp_graph_row *out) {
    struct work work;
    memcpy(&work, row, sizeof work);
    int64_t process = gp_nsys_process(nsys, work.globalPid);
    *out =
        GP_ROW(graph, .start = work.start, .correlation = valid_id(work.correlationId),
               .name = name, .graph = valid_id(work.graphId), .node = valid_id(work.graphNodeId));
    out->duration = gp_nsys_span(nsys, &out->start, work.end);
    out->stream = gp_stream_of(nsys->builder, process, gpu_of(nsys, work.globalPid, work.deviceId),
                               work.contextId, work.streamId);
    return process;
}

COLUMNS(kernel, WORK_COLUMNS, demangledName, mangledName, shortName, gridX, gridY, gridZ, blockX,
        blockY, blockZ, clusterX, clusterY, clusterZ, registersPerThread, staticSharedMemory,
        dynamicSharedMemory, localMemoryPerThread);

static int64_t shape_of(struct gp_nsys *nsys, const struct kernel *kernel) {
    struct gp_shape_row shape = GP_ROW(
        shape, .grid_x = kernel->gridX, .grid_y = kernel->gridY, .grid_z = kernel->gridZ,
        .block_x = kernel->blockX, .block_y = kernel->blockY, .block_z = kernel->blockZ,
        .cluster_x = valid_id(kernel->clusterX), .cluster_y = valid_id(kernel->clusterY),
        .cluster_z = valid_id(kernel->clusterZ), .registers = kernel->registersPerThread,
        .dynamic_shared = kernel->dynamicSharedMemory, .local = kernel->localMemoryPerThread);
    if ((uint64_t)kernel->staticSharedMemory < INT32_MAX &&
        (uint64_t)kernel->dynamicSharedMemory < INT32_MAX) {
        shape.shared = kernel->staticSharedMemory + kernel->dynamicSharedMemory;
    }
    return gp_shape_of(nsys->builder, shape);
}

static void read_kernel(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    const struct kernel *kernel = row;
    int64_t string =
        gp_known_or(kernel->demangledName, gp_known_or(kernel->mangledName, kernel->shortName));
    struct gp_graph_row work;
    int64_t process = read_work(nsys, row, gp_nsys_name(nsys, string, GP_USE_KERNEL), &work);
    gp_write_as(nsys->builder, process, &work, &GP_ROW(kernel, .shape = shape_of(nsys, kernel)));
}

COLUMNS(copy, WORK_COLUMNS, bytes, copyKind, srcKind, dstKind, srcDeviceId, dstDeviceId, copyCount,
        virtualAddress);

static void write_migration(struct gp_nsys *nsys, const struct copy *copy) {
    struct gp_migration_row migration = GP_ROW(
        migration, .start = copy->start, .bytes = copy->bytes, .address = copy->virtualAddress,
        .name = gp_name(nsys->builder, directions[copy->copyKind]));
    migration.device = device_of(nsys, copy->globalPid, copy->deviceId);
    migration.duration = gp_nsys_span(nsys, &migration.start, copy->end);
    gp_write(nsys->builder->writer, gp_nsys_process(nsys, copy->globalPid), &migration);
}

static void read_copy(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    const struct copy *copy = row;
    if (copy->copyKind >= COPY_FIRST_UNIFIED && copy->copyKind <= COPY_LAST_UNIFIED) {
        write_migration(nsys, copy);
        return;
    }
    char name[64];
    snprintf(name, sizeof name, "Memcpy %s (%s -> %s)", WORD(directions, copy->copyKind),
             WORD(memory_kinds, copy->srcKind), WORD(memory_kinds, copy->dstKind));
    struct gp_graph_row work;
    int64_t process = read_work(nsys, row, gp_name(nsys->builder, name), &work);
    struct gp_memcpy_row out = GP_ROW(memcpy, .bytes = copy->bytes,
                                      .batch = copy->copyCount > 1 ? copy->copyCount : GP_NULL);
    out.direction = gp_name(nsys->builder, WORD(directions, copy->copyKind));
    out.source = memory_kind(nsys, copy->srcKind);
    out.destination = memory_kind(nsys, copy->dstKind);
    if (copy->copyKind == COPY_PEER) {
        out.source_device = device_of(nsys, copy->globalPid, copy->srcDeviceId);
        out.destination_device = device_of(nsys, copy->globalPid, copy->dstDeviceId);
    }
    gp_write_as(nsys->builder, process, &work, &out);
}

COLUMNS(set, WORK_COLUMNS, bytes, memKind, value);

static void read_set(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    const struct set *set = row;
    char name[32];
    snprintf(name, sizeof name, "Memset (%s)", WORD(memory_kinds, set->memKind));
    struct gp_graph_row work;
    int64_t process = read_work(nsys, row, gp_name(nsys->builder, name), &work);
    gp_write_as(nsys->builder, process, &work,
                &GP_ROW(memset, .bytes = set->bytes, .value = set->value,
                        .destination = memory_kind(nsys, set->memKind)));
}

COLUMNS(graph, WORK_COLUMNS, graphExecId);

static void read_graph(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    struct gp_graph_row work;
    int64_t process = read_work(nsys, row, gp_name(nsys->builder, "Graph"), &work);
    work.graph = gp_known_or(valid_id(((const struct graph *)row)->graphExecId), work.graph);
    gp_write(nsys->builder->writer, process, &work);
}

COLUMNS(call, start, end, globalTid, correlationId, nameId, returnValue);

static void read_call(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    const struct call *call = row;
    struct gp_api_row api =
        GP_ROW(api, .start = call->start, .correlation = valid_id(call->correlationId),
               .name = gp_nsys_name(nsys, call->nameId, GP_USE_API), .result = call->returnValue);
    api.thread = gp_nsys_thread(nsys, call->globalTid);
    api.duration = gp_nsys_span(nsys, &api.start, call->end);
    gp_write(nsys->builder->writer, gp_nsys_process(nsys, call->globalTid), &api);
}

COLUMNS(wait, start, globalPid, deviceId, contextId, streamId, correlationId, syncType, eventId);

static void write_wait(struct gp_nsys *nsys, const struct wait *wait, const char *name) {
    int64_t process = gp_nsys_process(nsys, wait->globalPid);
    int64_t gpu = gpu_of(nsys, wait->globalPid, wait->deviceId);
    struct gp_wait_row out =
        GP_ROW(wait, .start = wait->start, .correlation = valid_id(wait->correlationId),
               .name = gp_name(nsys->builder, name), .event = valid_id(wait->eventId));
    out.device = gp_device_of(nsys->builder, gpu);
    if (valid_id(wait->streamId) != GP_NULL) {
        out.stream = gp_stream_of(nsys->builder, process, gpu, wait->contextId, wait->streamId);
    }
    gp_nsys_span(nsys, &out.start, GP_NULL);
    gp_write(nsys->builder->writer, process, &out);
}

static void read_wait(void *context, const void *row) {
    write_wait(context, row, WORD(wait_kinds, ((const struct wait *)row)->syncType));
}

// The table has no `start`. The time is that of the call with the same correlation id.
static void read_event_record(void *context, const void *row) {
    write_wait(context, row, GP_WAIT_RECORD);
}

COLUMNS(allocation, start, globalPid, deviceId, correlationId, address, bytes, memKind,
        memoryOperationType);

static void read_allocation(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    const struct allocation *usage = row;
    struct gp_allocation_row out =
        GP_ROW(allocation, .start = usage->start, .correlation = valid_id(usage->correlationId),
               .bytes = usage->bytes, .address = usage->address);
    out.name = gp_name(nsys->builder, usage->memoryOperationType == 1 ? GP_FREE : GP_ALLOCATE);
    out.memory = memory_kind(nsys, usage->memKind);
    out.device = device_of(nsys, usage->globalPid, usage->deviceId);
    gp_nsys_span(nsys, &out.start, GP_NULL);
    gp_write(nsys->builder->writer, gp_nsys_process(nsys, usage->globalPid), &out);
}

static void read_overhead(void *context, const void *row) {
    struct gp_nsys *nsys = context;
    const struct call *call = row;
    struct gp_overhead_row out =
        GP_ROW(overhead, .start = call->start, .correlation = valid_id(call->correlationId),
               .name = gp_nsys_name(nsys, call->nameId, GP_USE_PLAIN));
    out.thread = gp_nsys_thread(nsys, call->globalTid);
    out.duration = gp_nsys_span(nsys, &out.start, call->end);
    gp_write(nsys->builder->writer, gp_nsys_process(nsys, call->globalTid), &out);
}

void gp_read_cuda_tables(struct gp_nsys *nsys) {
    static const struct {
        const char *name;
        const char *columns;
        gp_row_visitor *visit;
    } tables[] = {
        {"CUPTI_ACTIVITY_KIND_RUNTIME", call_columns, read_call},
        {"CUPTI_ACTIVITY_KIND_KERNEL", kernel_columns, read_kernel},
        {"CUPTI_ACTIVITY_KIND_MEMCPY", copy_columns, read_copy},
        {"CUPTI_ACTIVITY_KIND_MEMSET", set_columns, read_set},
        {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", graph_columns, read_graph},
        {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", wait_columns, read_wait},
        {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", wait_columns, read_event_record},
        {"CUDA_GPU_MEMORY_USAGE_EVENTS", allocation_columns, read_allocation},
        {"CUPTI_ACTIVITY_KIND_OVERHEAD", call_columns, read_overhead},
        {"PROFILER_OVERHEAD", call_columns, read_overhead},
    };
    for (size_t i = 0; i < GP_COUNT_OF(tables); i++) {
        gp_database_read(&nsys->database, tables[i].name, tables[i].columns, tables[i].visit, nsys);
    }
}
