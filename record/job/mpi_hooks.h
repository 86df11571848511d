// What the collector offers to the MPI wrappers, which are a library of their own because they must
// be preloaded.
#ifndef GPUPERF_RECORD_MPI_HOOKS_H
#define GPUPERF_RECORD_MPI_HOOKS_H

#include <stddef.h>

#include "../messages.h"

struct gp_mpi_hooks {
    // Opens a range, and returns what `leave` needs.
    uint64_t (*enter)(const char *function);
    // `collective` is NULL for a call that was none.
    void (*leave)(uint64_t entry, const struct gp_collective_message *collective);
};

// NULL if this process is not recorded.
const struct gp_mpi_hooks *InitializeInjectionMpi(void);

#endif
