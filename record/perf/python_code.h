// Reads the names and lines of code objects from another process, and remembers them.
#ifndef GPUPERF_RECORD_PERF_PYTHON_CODE_H
#define GPUPERF_RECORD_PERF_PYTHON_CODE_H

#include <string.h>
#include <sys/types.h>

#include "../collector/python_layouts.h"
#include "gpuperf/map.h"

// Every member that a layout names lies within this much of its object's start.
#define GP_PYTHON_OBJECT_BYTES 208

struct gp_python_object {
    unsigned char bytes[GP_PYTHON_OBJECT_BYTES];
};

static inline uint64_t gp_word_at(const unsigned char *object, int offset) {
    uint64_t word;
    return memcpy(&word, object + offset, sizeof word), word;
}

static inline int32_t gp_int_at(const unsigned char *object, int offset) {
    int32_t number;
    return memcpy(&number, object + offset, sizeof number), number;
}

// Equal texts are one pointer, which lasts as long as the gp_python_codes.
struct gp_python_place {
    const char *function;
    const char *file;
    int64_t line;
};

struct gp_python_code;

// All zeros is empty.
struct gp_python_codes {
    struct gp_interner texts;
    struct gp_interner keys;
    GP_ARRAY(struct gp_python_code) known;
};

// The place at `offset` bytes into the code, of which `code` is a copy. `space` tells address
// spaces apart. False if what it points to cannot be read.
bool gp_python_place(struct gp_python_codes *codes, const struct python_layout *layout, pid_t tid,
                     int64_t space, const struct gp_python_object *code, int offset,
                     struct gp_python_place *place);
void gp_python_codes_free(struct gp_python_codes *codes);

#endif
