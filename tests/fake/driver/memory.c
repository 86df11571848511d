/* Allocations, copies and sets. All memory is host memory, and bytes move when the call is made;
 * only the timing follows the stream. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRANSFER_SETUP_NS = 1024,
    LINK_BYTES_PER_NS = 25,
    DEVICE_BYTES_PER_NS = 1000
};

/* Call with the lock held. The link is to NULL if no allocation holds `address`. */
static struct fake_allocation **find(const void *address) {
    struct fake_allocation **link = &fake_driver.allocations;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->address >= (*link)->bytes) {
        link = &(*link)->next;
    }
    return link;
}

static struct fake_allocation *allocation_at(const void *address) {
    pthread_mutex_lock(&fake_driver.lock);
    struct fake_allocation *memory = *find(address);
    pthread_mutex_unlock(&fake_driver.lock);
    return memory;
}

static struct fake_place place_of(const void *address) {
    struct fake_allocation *memory = allocation_at(address);
    return memory ? memory->place : (struct fake_place){CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, NULL};
}

static CUresult allocate(void *address_out, size_t bytes, CUpti_ActivityMemoryKind kind) {
    CUresult result = bytes ? fake_context_status() : CUDA_ERROR_INVALID_VALUE;
    if (result) {
        return result;
    }
    struct fake_allocation *memory = fake_allocate(sizeof *memory);
    memory->address = fake_allocate(bytes);
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED) {
        explicit_bzero(memory->address, bytes); /* pinned pages are there from the start */
    }
    memory->bytes = bytes;
    memory->place = (struct fake_place){kind, fake_current_context()};
    pthread_mutex_lock(&fake_driver.lock);
    memory->next = fake_driver.allocations;
    fake_driver.allocations = memory;
    pthread_mutex_unlock(&fake_driver.lock);
    memcpy(address_out, &memory->address, sizeof memory->address);
    NOTIFY(memory, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, memory);
    return CUDA_SUCCESS;
}

static void migrate(struct fake_allocation *memory) {
    memory->on_device = !memory->on_device;
    NOTIFY(migrated, memory);
}

static CUresult release(void *address) {
    CUresult result = fake_synchronize_context();
    if (result || !address) {
        return result;
    }
    pthread_mutex_lock(&fake_driver.lock);
    struct fake_allocation **link = find(address);
    struct fake_allocation *memory = *link;
    *link = memory ? memory->next : NULL;
    pthread_mutex_unlock(&fake_driver.lock);
    if (!memory) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (memory->on_device) {
        migrate(memory);
    }
    NOTIFY(memory, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE, memory);
    free(memory->address);
    free(memory);
    return CUDA_SUCCESS;
}

bool fake_touch(void *address) {
    struct fake_allocation *memory = allocation_at(address);
    if (!memory) {
        return false;
    }
    /* The host's accesses cannot be seen, so it is taken to make one after every kernel's. */
    if (memory->on_device) {
        migrate(memory);
    }
    if (memory->place.kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) {
        migrate(memory);
    }
    ++*(uint32_t *)address;
    return true;
}

static CUresult copy(void *to, const void *from, size_t bytes, CUstream stream, bool asynchronous) {
    struct fake_operation operation = {
        .kind = FAKE_COPY,
        .bytes = bytes,
        .asynchronous = asynchronous,
        .from = place_of(from),
        .to = place_of(to),
    };
    bool within_device = operation.from.kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
                         operation.to.kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
                         operation.from.context == operation.to.context;
    operation.duration_ns =
        TRANSFER_SETUP_NS + bytes / (within_device ? DEVICE_BYTES_PER_NS : LINK_BYTES_PER_NS);
    /* A blocked copy to pageable memory has no record until the stream reaches it. */
    bool staged = operation.to.kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    CUresult result = staged ? fake_synchronize_stream(stream) : CUDA_SUCCESS;
    result = result ? result : fake_submit(stream, &operation);
    if (result) {
        return result;
    }
    memmove(to, from, bytes);
    return staged || (!asynchronous && !within_device) ? fake_synchronize_stream(stream) : result;
}

static CUresult set(void *to, unsigned char value, size_t bytes, CUstream stream,
                    bool asynchronous) {
    struct fake_operation operation = {
        .kind = FAKE_SET,
        .duration_ns = TRANSFER_SETUP_NS + bytes / DEVICE_BYTES_PER_NS,
        .bytes = bytes,
        .asynchronous = asynchronous,
        .value = value,
        .to = place_of(to),
    };
    memset(to, value, bytes);
    return fake_submit(stream, &operation);
}

CUresult cuMemAlloc_v2(CUdeviceptr *dptr, size_t bytesize) {
    DRIVER_CALL(cuMemAlloc_v2, allocate(dptr, bytesize, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE), dptr,
                bytesize);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    DRIVER_CALL(cuMemHostAlloc, allocate(pp, bytesize, CUPTI_ACTIVITY_MEMORY_KIND_PINNED), pp,
                bytesize, Flags);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
    DRIVER_CALL(cuMemAllocManaged, allocate(dptr, bytesize, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED),
                dptr, bytesize, flags);
}

CUresult cuMemFree_v2(CUdeviceptr dptr) {
    DRIVER_CALL(cuMemFree_v2, release((void *)dptr), dptr);
}

CUresult cuMemFreeHost(void *p) {
    DRIVER_CALL(cuMemFreeHost, release(p), p);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each direction has its own
#define DEFINE_COPIES(direction, to_type, from_type)                                               \
    CUresult cuMemcpy##direction##_v2(to_type to, from_type from, size_t bytes) {                  \
        DRIVER_CALL(cuMemcpy##direction##_v2, copy((void *)to, (void *)from, bytes, NULL, false),  \
                    to, from, bytes);                                                              \
    }                                                                                              \
    CUresult cuMemcpy##direction##Async_v2(to_type to, from_type from, size_t bytes,               \
                                           CUstream stream) {                                      \
        DRIVER_CALL(cuMemcpy##direction##Async_v2,                                                 \
                    copy((void *)to, (void *)from, bytes, stream, true), to, from, bytes, stream); \
    }

DEFINE_COPIES(HtoD, CUdeviceptr, const void *)
DEFINE_COPIES(DtoH, void *, CUdeviceptr)
DEFINE_COPIES(DtoD, CUdeviceptr, CUdeviceptr)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

CUresult cuMemcpyPeer(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                      CUcontext srcContext, size_t ByteCount) {
    DRIVER_CALL(cuMemcpyPeer, copy((void *)dstDevice, (void *)srcDevice, ByteCount, NULL, false),
                dstDevice, dstContext, srcDevice, srcContext, ByteCount);
}

CUresult cuMemsetD8_v2(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
    DRIVER_CALL(cuMemsetD8_v2, set((void *)dstDevice, uc, N, NULL, false), dstDevice, uc, N);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    DRIVER_CALL(cuMemsetD8Async, set((void *)dstDevice, uc, N, hStream, true), dstDevice, uc, N,
                hStream);
}
