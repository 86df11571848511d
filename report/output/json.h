// A streaming JSON emitter, which places the commas and line breaks.
//
//     struct gp_json json = {.output = &output, .wrapped_depth = 2};
//     gp_json_begin_object(&json, NULL);
//     gp_json_integer(&json, "calls", 3);
//     gp_json_end(&json);
//
// `key` is the member's name within an object, and NULL within an array or at the top.
#ifndef GPUPERF_OUTPUT_JSON_H
#define GPUPERF_OUTPUT_JSON_H

#include "output/output.h"

#define GP_JSON_DEEPEST 64

struct gp_json {
    struct gp_output *output;
    int wrapped_depth; // Values nested at most this deep each begin an indented line.
    int depth;
    bool follows_value;
    char closers[GP_JSON_DEEPEST];
};

void gp_json_begin_object(struct gp_json *json, const char *key);
void gp_json_begin_array(struct gp_json *json, const char *key);
// Ends the innermost object or array. With a wrapped_depth, a newline follows the outermost.
void gp_json_end(struct gp_json *json);

// GP_NULL, NULL, NaN and the infinities are all written as null.
void gp_json_integer(struct gp_json *json, const char *key, int64_t value);
void gp_json_real(struct gp_json *json, const char *key, double value);
void gp_json_text(struct gp_json *json, const char *key, const char *text);
void gp_json_bytes(struct gp_json *json, const char *key, const char *text, size_t size);
void gp_json_bool(struct gp_json *json, const char *key, bool value);
void gp_json_null(struct gp_json *json, const char *key);

// Begins a value that the caller writes to json->output itself.
void gp_json_key(struct gp_json *json, const char *key);

#endif
