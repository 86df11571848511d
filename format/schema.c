// Expands the table in kinds.h into descriptions of the kinds and their fields.
#include "gpuperf/schema.h"

#include "gpuperf/memory.h"

#define FIELD(id, name, type, encoding, role, meaning) \
    {#name, id, GP_TYPE_##type, GP_ENCODING_##encoding, GP_ROLE_##role, meaning},
#define FIELDS_OF_KIND(id, CONSTANT, name, ...)                               \
    static const struct gp_field name##_fields[] = {GP_FIELDS_##name(FIELD)}; \
    _Static_assert(GP_COUNT_OF(name##_fields) <= GP_MOST_FIELDS, "raise GP_MOST_FIELDS");
GP_KINDS(FIELDS_OF_KIND)

#define KIND(id, CONSTANT, name, class, meaning) \
    [id] = {#name, meaning, name##_fields, GP_COUNT_OF(name##_fields), GP_CLASS_##class},
const struct gp_kind_info gp_kinds[GP_KIND_COUNT] = {GP_KINDS(KIND)};

const struct gp_type_info gp_types[GP_TYPE_COUNT] = {
    [GP_TYPE_NUMBER] = {.name = "number"},
    [GP_TYPE_REAL] = {.name = "real"},
    [GP_TYPE_TIME] = {.name = "time", .unit = "ns"},
    [GP_TYPE_DURATION] = {.name = "duration", .unit = "ns"},
    [GP_TYPE_BYTES] = {.name = "bytes", .unit = "bytes"},
    [GP_TYPE_ADDRESS] = {.name = "address"},
    [GP_TYPE_BLOB] = {.name = "blob"},
    [GP_TYPE_TEXT] = {.name = "string", .refers_to = GP_STRING},
    [GP_TYPE_RECORDING] = {.name = "recording", .refers_to = GP_RECORDING},
    [GP_TYPE_PROCESS] = {.name = "process", .refers_to = GP_PROCESS},
    [GP_TYPE_THREAD] = {.name = "thread", .refers_to = GP_THREAD},
    [GP_TYPE_DEVICE] = {.name = "device", .refers_to = GP_DEVICE},
    [GP_TYPE_STREAM] = {.name = "stream", .refers_to = GP_STREAM},
    [GP_TYPE_SHAPE] = {.name = "shape", .refers_to = GP_SHAPE},
    [GP_TYPE_FRAME] = {.name = "frame", .refers_to = GP_FRAME},
    [GP_TYPE_STACK] = {.name = "stack", .refers_to = GP_STACK},
};

const char *const gp_role_names[GP_ROLE_COUNT] = {
    [GP_ROLE_ID] = "id",
    [GP_ROLE_KEY] = "key",
    [GP_ROLE_START] = "start",
    [GP_ROLE_DURATION] = "duration",
    [GP_ROLE_CORRELATION] = "correlation",
    [GP_ROLE_NAME] = "name",
    [GP_ROLE_THREAD] = "thread",
    [GP_ROLE_STREAM] = "stream",
    [GP_ROLE_BYTES] = "bytes",
    [GP_ROLE_GRAPH] = "graph",
    [GP_ROLE_NODE] = "node",
    [GP_ROLE_UNFINISHED] = "unfinished",
    [GP_ROLE_ARGUMENTS] = "arguments",
};

int gp_field_with_role(enum gp_kind kind, enum gp_role role) {
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        if (gp_kinds[kind].fields[field].role == role) {
            return field;
        }
    }
    return -1;
}

int gp_field_with_id(enum gp_kind kind, int id) {
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        if (gp_kinds[kind].fields[field].id == id) {
            return field;
        }
    }
    return -1;
}
