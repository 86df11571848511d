// The CUPTI functions that the collector calls, looked up at run time so that one build serves
// CUPTI 12 and 13.
#ifndef GPUPERF_COLLECTOR_CUPTI_API_H
#define GPUPERF_COLLECTOR_CUPTI_API_H

#include <cupti.h>

// F(name, is_required). The others are missing from older versions, and then NULL.
// clang-format off
#define CUPTI_FUNCTIONS(F) \
    F(GetVersion, true) \
    F(GetResultString, true) \
    F(GetTimestamp, true) \
    F(GetCallbackName, true) \
    F(GetStreamIdEx, true) \
    F(GetGraphId, true) \
    F(GetGraphNodeId, true) \
    F(SetThreadIdType, true) \
    F(Subscribe, true) \
    F(Subscribe_v2, false) \
    F(Finalize, true) \
    F(EnableCallback, true) \
    F(EnableDomain, true) \
    F(ActivityRegisterTimestampCallback, true) \
    F(ActivityRegisterCallbacks, true) \
    F(ActivitySetAttribute, true) \
    F(ActivityEnable, true) \
    F(ActivityEnableAndDump, true) \
    F(ActivityDisable, true) \
    F(ActivityEnableRuntimeApi, false) \
    F(ActivityEnableDriverApi, false) \
    F(ActivityConfigureUnifiedMemoryCounter, true) \
    F(ActivityFlushAll, true) \
    F(ActivityGetNextRecord, true) \
    F(ActivityGetNumDroppedRecords, true)
// clang-format on

// Values of cuptiGetVersion.
#define CUPTI_12_0 19
#define CUPTI_12_4 22
#define CUPTI_12_6 24
#define CUPTI_12_8 26
#define CUPTI_12_9 27
#define CUPTI_14_0 140000

#define CUPTI_MEMBER(name, is_required) __typeof__(cupti##name) *(name);
struct cupti_api {
    CUPTI_FUNCTIONS(CUPTI_MEMBER)
    uint32_t version;
};

#endif
