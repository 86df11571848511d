// What the table in kinds.h becomes: an enum of kinds, a struct for each kind's rows, and
// descriptions for code that treats all kinds alike.
#ifndef GPUPERF_SCHEMA_H
#define GPUPERF_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "gpuperf/kinds.h"

#define GP_NULL INT64_MIN

// Times lie strictly within this of zero and durations below the other, so that their sums and
// differences do not overflow. A reader turns anything else into GP_NULL.
#define GP_TIME_LIMIT ((INT64_C(1) << 62) - (INT64_C(1) << 56))
#define GP_DURATION_LIMIT (INT64_C(1) << 55)

#define GP_CHUNK_ROWS 16384
#define GP_MOST_FIELDS 24
#define GP_LONGEST_STRING (16 << 20)

#define GP_KIND_CONSTANT(id, CONSTANT, ...) GP_##CONSTANT = (id),
enum gp_kind {
    GP_KINDS(GP_KIND_CONSTANT) GP_KIND_COUNT
};

enum gp_class {
    GP_CLASS_INDEX,
    GP_CLASS_DEFINITION, // Has an id. A later row with the same id updates the fields it knows.
    GP_CLASS_NOTE,       // Few, and about the trace. Held in memory, like definitions.
    GP_CLASS_GPU_WORK,   // From here on, rows belong to a process and are read chunk by chunk.
    GP_CLASS_CPU_EVENT,  // GPU work and these are what every figure counts as "events".
    GP_CLASS_DETAIL,
};

enum gp_type {
    GP_TYPE_NUMBER,
    GP_TYPE_REAL,     // See gp_from_real.
    GP_TYPE_TIME,     // Nanoseconds on the trace's clock.
    GP_TYPE_DURATION, // Nanoseconds.
    GP_TYPE_BYTES,
    GP_TYPE_ADDRESS,
    GP_TYPE_BLOB, // The value is a length; the bytes are stored after the column.
    // From here on, the value is the id of a definition.
    GP_TYPE_TEXT,
    GP_TYPE_RECORDING,
    GP_TYPE_PROCESS,
    GP_TYPE_THREAD,
    GP_TYPE_DEVICE,
    GP_TYPE_STREAM,
    GP_TYPE_SHAPE,
    GP_TYPE_FRAME,
    GP_TYPE_STACK,
    GP_TYPE_COUNT,
};

// These numbers are stored in traces.
enum gp_encoding {
    GP_ENCODING_PLAIN = 0, // From the least value.
    GP_ENCODING_DELTA = 1, // From the previous value.
    GP_ENCODING_GAP = 2,   // From the previous value plus its row's duration.
};

// What a chunk's rows are to the part of a recording that holds them. These numbers are stored too.
enum gp_standing {
    GP_STANDING_OWN = 0,
    GP_STANDING_CARRIED = 1,  // From before the part. They explain its rows, and are not counted.
    GP_STANDING_REPEATED = 2, // The previous part holds them too.
    GP_STANDING_OPEN = 3,     // They had not ended when the part did, so the next one holds them.
};

// What a field means to code that does not care about the kind.
enum gp_role {
    GP_ROLE_NONE,
    GP_ROLE_ID,
    GP_ROLE_KEY, // Definitions whose keys are equal, and not all unknown, are the same thing.
    GP_ROLE_START,
    GP_ROLE_DURATION,
    GP_ROLE_CORRELATION,
    GP_ROLE_NAME,
    GP_ROLE_THREAD,
    GP_ROLE_STREAM,
    GP_ROLE_BYTES,
    GP_ROLE_GRAPH,
    GP_ROLE_NODE,
    GP_ROLE_UNFINISHED,
    GP_ROLE_ARGUMENTS,
    GP_ROLE_COUNT,
};

struct gp_field {
    const char *name;
    int id;
    enum gp_type type;
    enum gp_encoding encoding;
    enum gp_role role;
    const char *meaning;
};

struct gp_kind_info {
    const char *name;
    const char *meaning;
    const struct gp_field *fields;
    int field_count;
    enum gp_class class;
};

struct gp_type_info {
    const char *name;
    const char *unit;       // Or NULL.
    enum gp_kind refers_to; // For GP_TYPE_TEXT and those after it.
};

extern const struct gp_kind_info gp_kinds[GP_KIND_COUNT];
extern const struct gp_type_info gp_types[GP_TYPE_COUNT];
extern const char *const gp_role_names[GP_ROLE_COUNT];

// The position of the kind's first field with that role, or -1.
int gp_field_with_role(enum gp_kind kind, enum gp_role role);
// The position of the kind's field with that permanent id, or -1.
int gp_field_with_id(enum gp_kind kind, int id);

static inline bool gp_is_reference(enum gp_type type) {
    return type >= GP_TYPE_TEXT;
}

// Whether the kind's rows belong to a process and are read chunk by chunk.
static inline bool gp_is_streamed(enum gp_kind kind) {
    return gp_kinds[kind].class >= GP_CLASS_GPU_WORK;
}

static inline bool gp_is_event(enum gp_kind kind) {
    return gp_kinds[kind].class == GP_CLASS_GPU_WORK || gp_kinds[kind].class == GP_CLASS_CPU_EVENT;
}

// struct gp_kernel_row and the like. Each is also an array of int64_t, in the table's order.
#define GP_ROW_MEMBER(id, name, ...) int64_t name;
#define GP_ROW_STRUCT(id, CONSTANT, name, ...) \
    struct gp_##name##_row {                   \
        GP_FIELDS_##name(GP_ROW_MEMBER)        \
    };
GP_KINDS(GP_ROW_STRUCT)

// A row in which every field not named is unknown: GP_ROW(mark, .start = now, .name = text).
#define GP_ROW_UNKNOWN(id, name, ...) .name = GP_NULL,
#define GP_ROW(kind, ...) ((struct gp_##kind##_row){GP_FIELDS_##kind(GP_ROW_UNKNOWN) __VA_ARGS__})

// A field's position: GP_FIELD(kernel, shape).
#define GP_FIELD(kind, field) ((int)(offsetof(struct gp_##kind##_row, field) / sizeof(int64_t)))

// The kind of a row, from its type.
#define GP_KIND_CASE(id, CONSTANT, name, ...) , struct gp_##name##_row : GP_##CONSTANT
#define GP_KIND_OF(row) _Generic((row)GP_KINDS(GP_KIND_CASE))

// A real is stored as the bits of its double. GP_NULL has those of -0.0, which adding 0.0 avoids.
static inline int64_t gp_from_real(double real) {
    int64_t bits;
    real += 0.0;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline double gp_to_real(int64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

#endif
