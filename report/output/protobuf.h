// Encodes protocol buffers into an output that has no sink, since a message's length is filled in
// when it ends. Most of it is inline, so that constant field numbers cost nothing to encode.
#ifndef GPUPERF_OUTPUT_PROTOBUF_H
#define GPUPERF_OUTPUT_PROTOBUF_H

#include "output/output.h"

enum {
    GP_WIRE_VARINT = 0,
    GP_WIRE_FIXED64 = 1,
    GP_WIRE_DELIMITED = 2,
    GP_LONGEST_VARINT = 10
};

// Returns the end of what it wrote.
static inline char *gp_encode_varint(char *to, uint64_t value) {
    for (; value > 0x7f; value >>= 7) {
        *to++ = (char)(value | 0x80);
    }
    *to = (char)value;
    return to + 1;
}

static inline void gp_proto_pair(struct gp_output *output, int field, int wire, uint64_t value) {
    char *start = gp_output_reserve(output, 2 * GP_LONGEST_VARINT);
    char *end = gp_encode_varint(gp_encode_varint(start, field << 3 | wire), value);
    output->size += end - start;
}

static inline void gp_proto_integer(struct gp_output *output, int field, int64_t value) {
    gp_proto_pair(output, field, GP_WIRE_VARINT, value);
}

void gp_proto_double(struct gp_output *output, int field, double value);
void gp_proto_bytes(struct gp_output *output, int field, const void *bytes, size_t size);

// Begins a message or a string, leaving one byte for its length. Returns what gp_proto_end takes.
static inline size_t gp_proto_begin(struct gp_output *output, int field) {
    gp_proto_pair(output, field, GP_WIRE_DELIMITED, 0);
    return output->size;
}

void gp_proto_end_long(struct gp_output *output, size_t begun);

static inline void gp_proto_end(struct gp_output *output, size_t begun) {
    if (output->size - begun > 0x7f) {
        gp_proto_end_long(output, begun);
    } else {
        output->start[begun - 1] = (char)(output->size - begun);
    }
}

#endif
