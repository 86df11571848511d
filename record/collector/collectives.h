// The calls that ranks make to each other: NCCL's, read from its NVTX ranges, and MPI's.
#ifndef GPUPERF_COLLECTOR_COLLECTIVES_H
#define GPUPERF_COLLECTOR_COLLECTIVES_H

#include <stddef.h>

#include "../messages.h"

// payloads.c: NVTX's payload extension, as far as NCCL uses it.

enum payload_fact {
    FACT_COMMUNICATOR,
    FACT_BYTES,
    FACT_PEER,
    FACT_RANKS,
    FACT_RANK,
    FACT_DEVICE,
    FACT_DEVICES,
    FACT_COUNT
};

// Each is -1 if the payload lacks it, but for the communicator, which is then 0.
struct payload {
    int64_t facts[FACT_COUNT];
};

// `module` is an nvtxExtModuleInfo_t.
bool payloads_fill_slots(const void *module);
// `data` is an array of nvtxPayloadData_t.
struct payload payloads_read(const void *data, size_t count);
// `event` is an nvtxEventAttributes_t.
struct payload payloads_of_event(const void *event);

// nccl.c

#define NCCL_DOMAIN "NCCL"

struct collectives {
    _Atomic(struct payload_schema *) schemas;
    _Atomic(struct communicator *) communicators;
    _Atomic uint64_t devices; // A bit for each that has a communicator.
};

struct nccl_thread {
    const char *function; // The one that it is in.
    int group_depth;
    uint64_t edge_count;                // Of windows, as the first held call was made.
    struct gp_collective_message *held; // Until their kernels have been launched.
    size_t held_count;
    size_t held_capacity;
};

// For the outermost ranges of NCCL's domain.
void nccl_on_enter(const char *function, const struct payload *payload);
void nccl_on_result(const struct payload *payload);
void nccl_on_leave(void);

// Sends a finished call, unless all of it lay between two windows.
void collectives_send(const struct gp_collective_message *call, uint64_t edge_count_at_start);

#endif
