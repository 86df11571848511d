// Reads the structs that NCCL attaches to its ranges. It describes each in a schema, so members are
// found by name, wherever a version puts them.
#include <stdlib.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "collector.h"

#define OLDEST_COMPATIBLE_ID 0x0103
#define NEWEST_COMPATIBLE_ID 0x01FF

struct payload_schema {
    struct payload_schema *next;
    uint64_t id;
    struct member {
        size_t offset;
        size_t size; // 0 if there is no such member.
    } members[FACT_COUNT];
};

static const struct {
    const char *name;
    enum payload_fact fact;
} member_names[] = {
    {"NCCL communicator ID", FACT_COMMUNICATOR},
    {"Message size [bytes]", FACT_BYTES},
    {"Root", FACT_PEER},
    {"Peer rank", FACT_PEER},
    {"No. of ranks", FACT_RANKS},
    {"Rank", FACT_RANK},
    {"CUDA device", FACT_DEVICE},
    {"No. of devices", FACT_DEVICES},
};

static size_t size_of_type(uint64_t type) {
    switch (type) {
    case NVTX_PAYLOAD_ENTRY_TYPE_INT:
    case NVTX_PAYLOAD_ENTRY_TYPE_INT32:
        return sizeof(int32_t);
    case NVTX_PAYLOAD_ENTRY_TYPE_SIZE:
    case NVTX_PAYLOAD_ENTRY_TYPE_UINT64:
        return sizeof(int64_t);
    default:
        return 0;
    }
}

static void learn_member(struct payload_schema *schema, const nvtxPayloadSchemaEntry_t *entry) {
    for (size_t i = 0; entry->name && !entry->flags && i < COUNT_OF(member_names); i++) {
        if (strcmp(entry->name, member_names[i].name) == 0) {
            schema->members[member_names[i].fact] =
                (struct member){entry->offset, size_of_type(entry->type)};
        }
    }
}

static uint64_t NVTX_API register_schema(nvtxDomainHandle_t domain,
                                         const nvtxPayloadSchemaAttr_t *described) {
    const uint64_t needed = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                            NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES |
                            NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID;
    bool is_wanted = nvtx_is_nccl(domain) && described && (described->fieldMask & needed) == needed;
    struct payload_schema *schema = is_wanted ? calloc(1, sizeof *schema) : NULL;
    if (!schema) {
        return 0; // As when no tool listens.
    }
    schema->id = described->schemaId;
    for (size_t i = 0; i < described->numEntries; i++) {
        // Past the first, an offset of 0 is one that was left to be worked out.
        if (i == 0 || described->entries[i].offset) {
            learn_member(schema, &described->entries[i]);
        }
    }
    schema->next = collector.collectives.schemas;
    while (!atomic_compare_exchange_weak(&collector.collectives.schemas, &schema->next, schema)) {
    }
    return described->schemaId;
}

static void read_member(const nvtxPayloadData_t *data, struct member member, int64_t *value) {
    if (!member.size || member.size > data->size || member.offset > data->size - member.size) {
        return;
    }
    const char *bytes = (const char *)data->payload + member.offset;
    if (member.size == sizeof *value) {
        memcpy(value, bytes, sizeof *value);
    } else {
        int32_t narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        *value = narrow;
    }
}

struct payload payloads_read(const void *data, size_t count) {
    struct payload payload;
    for (int fact = 0; fact < FACT_COUNT; fact++) {
        payload.facts[fact] = fact == FACT_COMMUNICATOR ? 0 : -1;
    }
    const nvtxPayloadData_t *first = data;
    const struct payload_schema *schema =
        first && count && first->payload ? collector.collectives.schemas : NULL;
    while (schema && schema->id != first->schemaId) {
        schema = schema->next;
    }
    for (int fact = 0; schema && fact < FACT_COUNT; fact++) {
        read_member(first, schema->members[fact], &payload.facts[fact]);
    }
    return payload;
}

struct payload payloads_of_event(const void *event) {
    const nvtxEventAttributes_t *attributes = event;
    bool has_payloads = attributes->payloadType == NVTX_PAYLOAD_TYPE_EXT;
    return payloads_read((const void *)attributes->payload.ullValue,
                         has_payloads ? attributes->reserved0 : 0);
}

static int NVTX_API pop_with_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data,
                                     size_t count) {
    if (nvtx_is_nccl(domain)) {
        struct payload payload = payloads_read(data, count);
        nccl_on_result(&payload);
    }
    return nvtx_pop(domain);
}

// Its name is somewhere in the payloads. It is pushed without one, so that pops stay matched.
static int NVTX_API push_with_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data,
                                      size_t count) {
    (void)data;
    (void)count;
    return nvtx_push(domain, NULL);
}

bool payloads_fill_slots(const void *module) {
    const nvtxExtModuleInfo_t *info = module;
    if (info->moduleId != NVTX_EXT_PAYLOAD_MODULEID || info->compatId < OLDEST_COMPATIBLE_ID ||
        info->compatId > NEWEST_COMPATIBLE_ID || !info->segmentsCount ||
        info->segments->slotCount <= NVTX3EXT_CBID_nvtxRangePopPayload) {
        return false;
    }
    intptr_t *slots = info->segments->functionSlots;
    slots[NVTX3EXT_CBID_nvtxPayloadSchemaRegister] = (intptr_t)register_schema;
    slots[NVTX3EXT_CBID_nvtxRangePushPayload] = (intptr_t)push_with_payload;
    slots[NVTX3EXT_CBID_nvtxRangePopPayload] = (intptr_t)pop_with_payload;
    return true;
}
