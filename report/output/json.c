// The streaming JSON emitter.
#include "output/json.h"

#include <assert.h>
#include <math.h>

#include "gpuperf/schema.h"
#include "output/escape.h"

static void begin_line(struct gp_json *json) {
    gp_put_char(json->output, '\n');
    for (int level = 0; level < json->depth; level++) {
        gp_put_string(json->output, "  ");
    }
}

void gp_json_key(struct gp_json *json, const char *key) {
    if (json->depth > 0 && json->follows_value) {
        gp_put_string(json->output, json->depth <= json->wrapped_depth ? "," : ", ");
    }
    if (json->depth > 0 && json->depth <= json->wrapped_depth) {
        begin_line(json);
    }
    if (key) {
        gp_put_json_string(json->output, key, strlen(key));
        gp_put_string(json->output, ": ");
    }
    json->follows_value = true;
}

static void begin(struct gp_json *json, const char *key, char opener, char closer) {
    assert(json->depth < GP_JSON_DEEPEST);
    gp_json_key(json, key);
    gp_put_char(json->output, opener);
    json->closers[json->depth++] = closer;
    json->follows_value = false;
}

void gp_json_begin_object(struct gp_json *json, const char *key) {
    begin(json, key, '{', '}');
}

void gp_json_begin_array(struct gp_json *json, const char *key) {
    begin(json, key, '[', ']');
}

void gp_json_end(struct gp_json *json) {
    assert(json->depth > 0);
    json->depth--;
    if (json->follows_value && json->depth < json->wrapped_depth) {
        begin_line(json);
    }
    gp_put_char(json->output, json->closers[json->depth]);
    json->follows_value = true;
    if (json->depth == 0 && json->wrapped_depth > 0) {
        gp_put_char(json->output, '\n');
    }
}

void gp_json_null(struct gp_json *json, const char *key) {
    gp_json_key(json, key);
    gp_put_string(json->output, "null");
}

void gp_json_bool(struct gp_json *json, const char *key, bool value) {
    gp_json_key(json, key);
    gp_put_string(json->output, value ? "true" : "false");
}

void gp_json_integer(struct gp_json *json, const char *key, int64_t value) {
    if (value == GP_NULL) {
        gp_json_null(json, key);
        return;
    }
    gp_json_key(json, key);
    gp_put_integer(json->output, value);
}

void gp_json_real(struct gp_json *json, const char *key, double value) {
    if (!isfinite(value)) {
        gp_json_null(json, key);
        return;
    }
    gp_json_key(json, key);
    gp_put_real(json->output, value);
}

void gp_json_bytes(struct gp_json *json, const char *key, const char *text, size_t size) {
    if (!text) {
        gp_json_null(json, key);
        return;
    }
    gp_json_key(json, key);
    gp_put_json_string(json->output, text, size);
}

void gp_json_text(struct gp_json *json, const char *key, const char *text) {
    gp_json_bytes(json, key, text, text ? strlen(text) : 0);
}
