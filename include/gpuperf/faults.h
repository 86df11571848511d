// The results of a call that mean that the GPU has faulted, and its context is lost.
#ifndef GPUPERF_FAULTS_H
#define GPUPERF_FAULTS_H

#include <stdint.h>

// The error's name, or NULL if it is not a fault.
const char *gp_fault_name(int64_t result);

#endif
