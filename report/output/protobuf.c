// The less common parts of the protocol buffer wire format.
#include "output/protobuf.h"

void gp_proto_double(struct gp_output *output, int field, double value) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "so is the wire format");
    char key[GP_LONGEST_VARINT];
    gp_put_bytes(output, key, gp_encode_varint(key, field << 3 | GP_WIRE_FIXED64) - key);
    gp_put_bytes(output, &value, sizeof value);
}

void gp_proto_bytes(struct gp_output *output, int field, const void *bytes, size_t size) {
    gp_proto_pair(output, field, GP_WIRE_DELIMITED, size);
    gp_put_bytes(output, bytes, size);
}

// Moves the message to make room for a length of several bytes.
void gp_proto_end_long(struct gp_output *output, size_t begun) {
    size_t size = output->size - begun;
    char length[GP_LONGEST_VARINT];
    size_t extra = gp_encode_varint(length, size) - length - 1;
    gp_output_reserve(output, extra);
    memmove(output->start + begun + extra, output->start + begun, size);
    memcpy(output->start + begun - 1, length, extra + 1);
    output->size += extra;
}
