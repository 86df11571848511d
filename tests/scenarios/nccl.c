/* A stand-in for NCCL: the ranges, payloads and launches that 2.28 makes, with nothing sent. */
#include "scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <stddef.h>
#include <string.h>

#define KERNEL "ncclDevKernel_Generic"
#define WORLD 0xABCDEF0123456789
#define SPLIT 0x22
#define SHARED 0x33

struct payload {
    uint64_t communicator;
    size_t bytes;
    int first;
    int second;
};

struct nccl {
    nvtxDomainHandle_t domain;
    CUkernel kernel;
    uint64_t schema_count;
    int group_depth;
};

/* `first` and `second` name those members, or are NULL to leave them out. */
static nvtxPayloadData_t describe(struct nccl *nccl, const struct payload *payload,
                                  const char *first, const char *second) {
    nvtxPayloadSchemaEntry_t entries[] = {
        {.type = NVTX_PAYLOAD_ENTRY_TYPE_UINT64, .name = "NCCL communicator ID"},
        {.type = NVTX_PAYLOAD_ENTRY_TYPE_SIZE,
         .name = "Message size [bytes]",
         .offset = offsetof(struct payload, bytes)},
        {.type = NVTX_PAYLOAD_ENTRY_TYPE_INT,
         .name = first,
         .offset = offsetof(struct payload, first)},
        {.type = NVTX_PAYLOAD_ENTRY_TYPE_INT,
         .name = second,
         .offset = offsetof(struct payload, second)}};
    nvtxPayloadSchemaAttr_t schema = {
        .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID,
        .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
        .entries = entries,
        .numEntries = 2 + !!first + !!second,
        .payloadStaticSize = sizeof *payload,
        .schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + nccl->schema_count++};
    nvtxPayloadSchemaRegister(nccl->domain, &schema);
    return (nvtxPayloadData_t){schema.schemaId, sizeof *payload, payload};
}

static void push(const struct nccl *nccl, const char *function, const nvtxPayloadData_t *data) {
    nvtxEventAttributes_t event = {
        .version = NVTX_VERSION, .size = sizeof event, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
    event.message.registered = nvtxDomainRegisterStringA(nccl->domain, function);
    if (data) {
        event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
        event.payload.ullValue = (uintptr_t)data;
        event.reserved0 = 1;
    }
    nvtxDomainRangePushEx(nccl->domain, &event);
}

static void create(struct nccl *nccl, const char *function, uint64_t communicator) {
    struct payload payload = {communicator, .first = 4, .second = 1};
    push(nccl, function, NULL);
    nvtxPayloadData_t data = strcmp(function, "ncclCommInitAll") == 0
                                 ? describe(nccl, &payload, "No. of devices", NULL)
                                 : describe(nccl, &payload, "No. of ranks", "Rank");
    nvtxRangePopPayload(nccl->domain, &data, 1);
}

static void call(struct nccl *nccl, const char *function, struct payload payload,
                 const char *peer) {
    nvtxPayloadData_t data = describe(nccl, &payload, peer, NULL);
    push(nccl, function, &data);
    if (!nccl->group_depth) {
        launch(nccl->kernel, 0, NULL);
    }
    nvtxDomainRangePop(nccl->domain);
}

static void start_group(struct nccl *nccl) {
    push(nccl, "ncclGroupStart", NULL);
    nccl->group_depth++;
    nvtxDomainRangePop(nccl->domain);
}

static void end_group(struct nccl *nccl) {
    push(nccl, "ncclGroupEnd", NULL);
    if (--nccl->group_depth == 0) {
        launch(nccl->kernel, 0, NULL);
    }
    nvtxDomainRangePop(nccl->domain);
}

static void run_nccl(char **arguments) {
    (void)arguments;
    struct nccl nccl = {.domain = nvtxDomainCreateA("NCCL")};
    CUlibrary library;
    start_cuda();
    CHECK(cuLibraryLoadData(&library, ptx_with_kernel(KERNEL), NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryGetKernel(&nccl.kernel, library, KERNEL));

    create(&nccl, "ncclCommInitRankConfig", WORLD);
    call(&nccl, "ncclAllReduce", (struct payload){WORLD, .bytes = 100}, NULL);
    call(&nccl, "ncclAllGather", (struct payload){WORLD, .bytes = 100}, NULL);
    call(&nccl, "ncclGather", (struct payload){WORLD, 100, .first = 1}, "Root");
    call(&nccl, "ncclGather", (struct payload){WORLD, 100, .first = 2}, "Root");
    start_group(&nccl);
    start_group(&nccl);
    call(&nccl, "ncclSend", (struct payload){WORLD, 100, .first = 3}, "Peer rank");
    end_group(&nccl);
    call(&nccl, "ncclReduceScatter", (struct payload){WORLD, .bytes = 100}, NULL);
    end_group(&nccl);

    push(&nccl, "ncclCommSplit", NULL); /* which says nothing of what it makes */
    nvtxDomainRangePop(nccl.domain);
    call(&nccl, "ncclAllGather", (struct payload){SPLIT, .bytes = 100}, NULL);
    call(&nccl, "ncclAllReduce", (struct payload){SPLIT, .bytes = 100}, NULL);
    create(&nccl, "ncclCommInitAll", SHARED);
    call(&nccl, "ncclAllGather", (struct payload){SHARED, .bytes = 100}, NULL);
    CHECK(cudaDeviceSynchronize());
}

const struct scenario nccl_scenarios[] = {
    {"nccl", "", run_nccl,
     "As rank 1 of 4: 9 of NCCL's calls on 3 communicators, 2 of them in a group, and 8 kernels"},
    {0},
};
