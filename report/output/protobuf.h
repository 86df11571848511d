// Encodes protocol buffers into an output that has no sink, since a message's length is filled in
// when it ends.
#ifndef GPUPERF_OUTPUT_PROTOBUF_H
#define GPUPERF_OUTPUT_PROTOBUF_H

#include "output/output.h"

void gp_proto_integer(struct gp_output *output, int field, int64_t value);
void gp_proto_double(struct gp_output *output, int field, double value);
void gp_proto_bytes(struct gp_output *output, int field, const void *bytes, size_t size);

// Begins a message or a string. Returns what gp_proto_end takes.
size_t gp_proto_begin(struct gp_output *output, int field);
void gp_proto_end(struct gp_output *output, size_t begun);

#endif
