// The compressions and encodings that an input may be wrapped in.
#ifndef GPUPERF_IMPORT_CODINGS_H
#define GPUPERF_IMPORT_CODINGS_H

#include "stream.h"

// One call's input and output. The coding advances both.
struct gp_transfer {
    const char *in;
    size_t in_size;
    char *out;
    size_t out_size;
    bool is_midway; // Set by the coding: were the input to end here, it would be cut.
};

struct gp_coding {
    const char *name;
    bool (*recognise)(struct gp_chars head);
    void *(*create)(struct gp_chars head); // NULL if it is not available.
    // Returns NULL, or what is wrong with the data. It may leave a few bytes for the next call.
    const char *(*decode)(void *state, struct gp_transfer *transfer);
    void (*destroy)(void *state);
};

// The coding of data that begins so, or NULL.
const struct gp_coding *gp_find_coding(struct gp_chars head);

bool gp_begins_with(struct gp_chars text, const char *prefix);

#endif
