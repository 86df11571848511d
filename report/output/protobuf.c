// The protocol buffer wire format.
#include "output/protobuf.h"

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_DELIMITED = 2,
    LONGEST_VARINT = 10
};

static size_t encode_varint(char *to, uint64_t value) {
    size_t size = 0;
    for (; value > 0x7f; value >>= 7) {
        to[size++] = (char)(value | 0x80);
    }
    to[size] = (char)value;
    return size + 1;
}

static void put_varint(struct gp_output *output, uint64_t value) {
    char *to = gp_output_reserve(output, LONGEST_VARINT);
    output->size += encode_varint(to, value);
}

void gp_proto_integer(struct gp_output *output, int field, int64_t value) {
    put_varint(output, field << 3 | WIRE_VARINT);
    put_varint(output, value);
}

void gp_proto_double(struct gp_output *output, int field, double value) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "so is the wire format");
    put_varint(output, field << 3 | WIRE_FIXED64);
    gp_put_bytes(output, &value, sizeof value);
}

void gp_proto_bytes(struct gp_output *output, int field, const void *bytes, size_t size) {
    put_varint(output, field << 3 | WIRE_DELIMITED);
    put_varint(output, size);
    gp_put_bytes(output, bytes, size);
}

// Most messages are short, so one byte is left for the length and the rare long one is moved.
size_t gp_proto_begin(struct gp_output *output, int field) {
    put_varint(output, field << 3 | WIRE_DELIMITED);
    gp_put_char(output, 0);
    return output->size;
}

void gp_proto_end(struct gp_output *output, size_t begun) {
    size_t size = output->size - begun;
    if (size <= 0x7f) {
        output->start[begun - 1] = (char)size;
        return;
    }
    char length[LONGEST_VARINT];
    size_t extra = encode_varint(length, size) - 1;
    gp_output_reserve(output, extra);
    memmove(output->start + begun + extra, output->start + begun, size);
    memcpy(output->start + begun - 1, length, extra + 1);
    output->size += extra;
}
