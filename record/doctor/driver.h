// The CUDA driver, loaded at run time.
#ifndef GPUPERF_DOCTOR_DRIVER_H
#define GPUPERF_DOCTOR_DRIVER_H

#include <cuda.h>

#include "gpuperf/error.h"

// cuda.h turns some of these names into those of later versions, here as in every call.
#define GP_DRIVER_CALLS(CALL)         \
    CALL(cuDeviceGet)                 \
    CALL(cuDeviceGetCount)            \
    CALL(cuDeviceGetName)             \
    CALL(cuDevicePrimaryCtxRetain)    \
    CALL(cuCtxSetCurrent)             \
    CALL(cuDriverGetVersion)          \
    CALL(cuGetErrorName)              \
    CALL(cuGraphDestroy)              \
    CALL(cuGraphExecDestroy)          \
    CALL(cuGraphInstantiateWithFlags) \
    CALL(cuGraphLaunch)               \
    CALL(cuInit)                      \
    CALL(cuLaunchHostFunc)            \
    CALL(cuLaunchKernel)              \
    CALL(cuMemAlloc)                  \
    CALL(cuMemAllocManaged)           \
    CALL(cuMemFree)                   \
    CALL(cuMemcpyDtoH)                \
    CALL(cuMemsetD8)                  \
    CALL(cuModuleGetFunction)         \
    CALL(cuModuleLoadData)            \
    CALL(cuStreamBeginCapture)        \
    CALL(cuStreamCreate)              \
    CALL(cuStreamEndCapture)          \
    CALL(cuStreamSynchronize)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define GP_DRIVER_MEMBER(name) __typeof__(name) *name;

struct gp_driver {
    GP_DRIVER_CALLS(GP_DRIVER_MEMBER)
    struct gp_error *error; // Where GP_CUDA reports.
    CUresult result;        // Of the last GP_CUDA.
};

// The library stays loaded.
bool gp_driver_load(struct gp_driver *driver, struct gp_error *error);

// Makes a call, and is false if it failed: GP_CUDA(driver, cuInit, 0).
#define GP_CUDA(driver, name, ...) gp_driver_check(driver, #name, (driver)->name(__VA_ARGS__))
bool gp_driver_check(struct gp_driver *driver, const char *call, CUresult result);

#endif
