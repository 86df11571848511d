// Records what the MPI wrappers report, as ranges of the domain MPI.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "../job/mpi_hooks.h"
#include "collector.h"

#define MPI_DOMAIN "MPI"

static uint64_t enter(const char *function) {
    nvtx_push(nvtx_create_domain(MPI_DOMAIN),
              &(nvtxEventAttributes_t){.size = sizeof(nvtxEventAttributes_t),
                                       .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                       .message.ascii = function});
    return collector.windows.edge_count;
}

static void leave(uint64_t edge_count, const struct gp_collective_message *collective) {
    nvtx_pop(nvtx_create_domain(MPI_DOMAIN));
    if (collective) {
        collectives_send(collective, edge_count);
    }
}

EXPORTED const struct gp_mpi_hooks *InitializeInjectionMpi(void) {
    static const struct gp_mpi_hooks hooks = {enter, leave};
    return link_is_open() ? &hooks : NULL;
}
