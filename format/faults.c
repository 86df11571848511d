// Names the errors that are faults.
#include "gpuperf/faults.h"

#include "gpuperf/memory.h"

// The runtime and the driver give these the same numbers.
const char *gp_fault_name(int64_t result) {
    static const struct {
        int result;
        const char *name;
    } faults[] = {
        {214, "cudaErrorECCUncorrectable"},   {220, "cudaErrorNvlinkUncorrectable"},
        {226, "cudaErrorContained"},          {700, "cudaErrorIllegalAddress"},
        {702, "cudaErrorLaunchTimeout"},      {710, "cudaErrorAssert"},
        {714, "cudaErrorHardwareStackError"}, {715, "cudaErrorIllegalInstruction"},
        {716, "cudaErrorMisalignedAddress"},  {717, "cudaErrorInvalidAddressSpace"},
        {718, "cudaErrorInvalidPc"},          {719, "cudaErrorLaunchFailure"},
        {721, "cudaErrorTensorMemoryLeak"},   {911, "cudaErrorExternalDevice"},
    };
    for (size_t i = 0; i < GP_COUNT_OF(faults); i++) {
        if (faults[i].result == result) {
            return faults[i].name;
        }
    }
    return NULL;
}
