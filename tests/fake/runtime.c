/* The fake libcudart. Each call makes the driver call that the real one makes. The two APIs
 * number alike every error that the fake returns. */
#include "fake.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

/* cuda.h declares these only to programs built for per-thread default streams. */
__typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
__typeof__(cuStreamSynchronize) cuStreamSynchronize_ptsz;

static _Thread_local int current_device;
static _Thread_local cudaError_t last_error;

static int remember(int result) {
    if (result) {
        last_error = result;
    }
    return result;
}

static CUresult need_context(void) {
    return fake_current_context() ? CUDA_SUCCESS : fake_select_device(current_device);
}

#define RUNTIME_ENTRY(name, version, kernel, action, ...)                                      \
    if (fake_initialize()) {                                                                   \
        return cudaErrorNoDevice;                                                              \
    }                                                                                          \
    FAKE_CALL(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name##_##version, #name, \
              name##_##version##_params, kernel, action, __VA_ARGS__)

/* The context is made inside the first call that needs it, after the tool's entry callback. */
#define RUNTIME_LAUNCH(name, version, kernel, action, ...) \
    RUNTIME_ENTRY(name, version, kernel,                   \
                  remember(need_context() ? CUDA_ERROR_INVALID_DEVICE : (action)), __VA_ARGS__)
#define RUNTIME_CALL(name, version, action, ...) \
    RUNTIME_LAUNCH(name, version, NULL, action, __VA_ARGS__)

/* CUPTI declares no parameters for calls that have none. */
typedef int cudaGetLastError_v3020_params;
typedef int cudaDeviceSynchronize_v3020_params;
typedef int cudaDeviceReset_v3020_params;
typedef int cudaProfilerStart_v4000_params;
typedef int cudaProfilerStop_v4000_params;

cudaError_t cudaGetLastError(void) {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    RUNTIME_ENTRY(cudaGetLastError, v3020, NULL, error, 0);
}

cudaError_t cudaProfilerStart(void) {
    RUNTIME_CALL(cudaProfilerStart, v4000, cuProfilerStart(), 0);
}

cudaError_t cudaProfilerStop(void) {
    RUNTIME_CALL(cudaProfilerStop, v4000, cuProfilerStop(), 0);
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = fake_device_count();
    RUNTIME_ENTRY(cudaGetDeviceCount, v3020, NULL, cudaSuccess, count);
}

cudaError_t cudaGetDevice(int *device) {
    *device = current_device;
    RUNTIME_ENTRY(cudaGetDevice, v3020, NULL, cudaSuccess, device);
}

static int set_device(int device) {
    CUresult result = fake_select_device(device);
    if (!result) {
        current_device = device;
    }
    return remember(result);
}

cudaError_t cudaSetDevice(int device) {
    RUNTIME_ENTRY(cudaSetDevice, v3020, NULL, set_device(device), device);
}

cudaError_t cudaDeviceSynchronize(void) {
    RUNTIME_CALL(cudaDeviceSynchronize, v3020, cuCtxSynchronize_v2(NULL), 0);
}

cudaError_t cudaDeviceReset(void) {
    RUNTIME_ENTRY(cudaDeviceReset, v3020, NULL, cuDevicePrimaryCtxReset(current_device), 0);
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    *canAccessPeer = device != peerDevice;
    RUNTIME_CALL(cudaDeviceCanAccessPeer, v4000, CUDA_SUCCESS, canAccessPeer, device, peerDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags) {
    RUNTIME_CALL(cudaDeviceEnablePeerAccess, v4000, CUDA_SUCCESS, peerDevice, flags);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    RUNTIME_CALL(cudaStreamCreateWithFlags, v5000, cuStreamCreate(pStream, flags), pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    RUNTIME_CALL(cudaStreamDestroy, v5050, cuStreamDestroy(stream), stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    RUNTIME_CALL(cudaStreamSynchronize, v3020, cuStreamSynchronize(stream), stream);
}

cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream) {
    RUNTIME_CALL(cudaStreamSynchronize_ptsz, v7000, cuStreamSynchronize_ptsz(stream), stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    RUNTIME_CALL(cudaStreamWaitEvent, v3020, cuStreamWaitEvent(stream, event, flags), stream, event,
                 flags);
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    RUNTIME_CALL(cudaEventCreate, v3020, cuEventCreate(event, 0), event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    RUNTIME_CALL(cudaEventDestroy, v3020, cuEventDestroy(event), event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    RUNTIME_CALL(cudaEventRecord, v3020, cuEventRecord(event, stream), event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    RUNTIME_CALL(cudaEventSynchronize, v3020, cuEventSynchronize(event), event);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData) {
    RUNTIME_CALL(cudaLaunchHostFunc, v10000, cuLaunchHostFunc(stream, fn, userData), stream, fn,
                 userData);
}

struct user_callback {
    cudaStreamCallback_t function;
    void *argument;
};

static void trampoline(CUstream stream, CUresult status, void *argument) {
    struct user_callback *user = argument;
    user->function(stream, (cudaError_t)status, user->argument);
    free(user);
}

/* As in the real runtime, the driver sees a trampoline and not the user's function. */
static CUresult add_callback(CUstream stream, cudaStreamCallback_t function, void *argument) {
    struct user_callback *user = malloc(sizeof *user);
    if (!user) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *user = (struct user_callback){function, argument};
    CUresult result = cuStreamAddCallback(stream, trampoline, user, 0);
    if (result) {
        free(user);
    }
    return result;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void *userData, unsigned flags) {
    RUNTIME_CALL(cudaStreamAddCallback, v5000, add_callback(stream, callback, userData), stream,
                 callback, userData, flags);
}

#define DEFINE_LAUNCH(name, driver_launch)                                                         \
    cudaError_t name(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem, \
                     cudaStream_t stream) {                                                        \
        RUNTIME_LAUNCH(name, v7000, func,                                                          \
                       driver_launch((CUfunction)func, gridDim.x, gridDim.y, gridDim.z,            \
                                     blockDim.x, blockDim.y, blockDim.z, sharedMem, stream, args,  \
                                     NULL),                                                        \
                       func, gridDim, blockDim, args, sharedMem, stream);                          \
    }

DEFINE_LAUNCH(cudaLaunchKernel, cuLaunchKernel)
DEFINE_LAUNCH(cudaLaunchKernel_ptsz, cuLaunchKernel_ptsz)

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
    CUlaunchConfig driver_config = {
        config->gridDim.x,        config->gridDim.y,  config->gridDim.z,
        config->blockDim.x,       config->blockDim.y, config->blockDim.z,
        config->dynamicSmemBytes, config->stream,     (CUlaunchAttribute *)config->attrs,
        config->numAttrs,
    };
    RUNTIME_LAUNCH(cudaLaunchKernelExC, v11060, func,
                   cuLaunchKernelEx(&driver_config, (CUfunction)func, args, NULL), config, func,
                   args);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    RUNTIME_CALL(cudaMalloc, v3020, cuMemAlloc((CUdeviceptr *)devPtr, size), devPtr, size);
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    RUNTIME_CALL(cudaMallocHost, v3020, cuMemHostAlloc(ptr, size, 0), ptr, size);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    RUNTIME_CALL(cudaMallocManaged, v6000, cuMemAllocManaged((CUdeviceptr *)devPtr, size, flags),
                 devPtr, size, flags);
}

cudaError_t cudaFree(void *devPtr) {
    RUNTIME_CALL(cudaFree, v3020, cuMemFree((CUdeviceptr)devPtr), devPtr);
}

cudaError_t cudaFreeHost(void *ptr) {
    RUNTIME_CALL(cudaFreeHost, v3020, cuMemFreeHost(ptr), ptr);
}

static CUresult copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return cuMemcpyHtoD((CUdeviceptr)to, from, bytes);
    case cudaMemcpyDeviceToHost:
        return cuMemcpyDtoH(to, (CUdeviceptr)from, bytes);
    default:
        return cuMemcpyDtoD((CUdeviceptr)to, (CUdeviceptr)from, bytes);
    }
}

static CUresult copy_async(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                           CUstream stream) {
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return cuMemcpyHtoDAsync((CUdeviceptr)to, from, bytes, stream);
    case cudaMemcpyDeviceToHost:
        return cuMemcpyDtoHAsync(to, (CUdeviceptr)from, bytes, stream);
    default:
        return cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
    }
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    RUNTIME_CALL(cudaMemcpy, v3020, copy(dst, src, count, kind), dst, src, count, kind);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    RUNTIME_CALL(cudaMemcpyAsync, v3020, copy_async(dst, src, count, kind, stream), dst, src, count,
                 kind, stream);
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count) {
    RUNTIME_CALL(cudaMemcpyPeer, v4000,
                 cuMemcpyPeer((CUdeviceptr)dst, fake_primary_context(dstDevice), (CUdeviceptr)src,
                              fake_primary_context(srcDevice), count),
                 dst, dstDevice, src, srcDevice, count);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    RUNTIME_CALL(cudaMemset, v3020, cuMemsetD8((CUdeviceptr)devPtr, value, count), devPtr, value,
                 count);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    RUNTIME_CALL(cudaMemsetAsync, v3020, cuMemsetD8Async((CUdeviceptr)devPtr, value, count, stream),
                 devPtr, value, count, stream);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    RUNTIME_CALL(cudaStreamBeginCapture, v10000,
                 cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode), stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    RUNTIME_CALL(cudaStreamEndCapture, v10000, cuStreamEndCapture(stream, pGraph), stream, pGraph);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    RUNTIME_CALL(cudaGraphInstantiate, v12000,
                 cuGraphInstantiateWithFlags(pGraphExec, graph, flags), pGraphExec, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    RUNTIME_CALL(cudaGraphLaunch, v10000, cuGraphLaunch(graphExec, stream), graphExec, stream);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    RUNTIME_CALL(cudaGraphDestroy, v10000, cuGraphDestroy(graph), graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    RUNTIME_CALL(cudaGraphExecDestroy, v10000, cuGraphExecDestroy(graphExec), graphExec);
}
