// Turns a stream of JSON into tokens, within fixed limits on nesting and string size.
#ifndef GPUPERF_IMPORT_TOKENS_H
#define GPUPERF_IMPORT_TOKENS_H

#include <stdint.h>

#include "stream.h"

#define GP_BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define GP_DEEPEST_JSON 64

enum gp_token_type {
    GP_TOKEN_KEY,
    GP_TOKEN_STRING,
    GP_TOKEN_NUMBER,
    GP_TOKEN_WORD, // true, false or null.
    GP_TOKEN_OBJECT,
    GP_TOKEN_ARRAY,
    GP_TOKEN_END, // Of an object or array.
};

struct gp_token {
    enum gp_token_type type;
    int depth;            // How many objects and arrays are around it, not counting its own.
    struct gp_chars text; // Good until the handler returns.
};

// May run on another thread than gp_read_tokens, but never after it. Returns false to give up, and
// gp_read_tokens then fails without a message.
typedef bool gp_token_handler(void *context, const struct gp_token *token);

struct gp_json_outcome {
    bool is_cut; // It ended within a value.
    int64_t last_line;
    int64_t mended; // Faults that gp_mend_json repaired.
    int64_t first_mended_line;
};

// Reads the stream to its end. Several values may follow one another. A failure names the place.
bool gp_read_tokens(struct gp_stream *stream, const char *name, gp_token_handler *handler,
                    void *context, struct gp_json_outcome *outcome, struct gp_error *error);

#endif
