// Feeds yajl. The text after the last good token is kept, so that a fault in it can be shown, or
// mended and parsed again.
#include "tokens.h"

#include <ctype.h>
#include <yajl/yajl_parse.h>

#include "codings.h"
#include "delivery.h"
#include "gpuperf/schema.h"
#include "mend.h"

#define EXCERPT_SIZE 40

struct lexer {
    yajl_handle parser;
    struct gp_delivery *delivery;
    const char *refusal;
    bool is_muted;

    int depth;
    bool is_object[GP_DEEPEST_JSON];
    enum gp_token_type last_type;

    struct gp_buffer window;
    size_t settled; // The window's bytes up to the end of the last token.
    size_t fed;     // Those that the parser has been given before the present call.
    int64_t bytes_before;
    int64_t lines_before;
    struct gp_json_outcome *outcome;
};

static inline int emit(struct lexer *lexer, enum gp_token_type type, const void *text,
                       size_t size) {
    if (lexer->is_muted) {
        return true;
    }
    lexer->last_type = type;
    struct gp_parcel *parcel = &lexer->delivery->filling;
    uintptr_t offset = (uintptr_t)text - (uintptr_t)lexer->window.bytes;
    bool is_spelled_out = size && offset >= lexer->window.size;
    if (is_spelled_out) {
        offset = parcel->spellings.size;
        gp_buffer_append(&parcel->spellings, text, size);
    }
    GP_PUSH(parcel->tokens,
            (struct gp_packed_token){offset, size, type, lexer->depth, is_spelled_out});
    lexer->settled = lexer->fed + yajl_get_bytes_consumed(lexer->parser);
    return true;
}

static int on_null(void *lexer) {
    return emit(lexer, GP_TOKEN_WORD, "null", strlen("null"));
}

static int on_boolean(void *lexer, int value) {
    const char *word = value ? "true" : "false";
    return emit(lexer, GP_TOKEN_WORD, word, strlen(word));
}

static int on_number(void *lexer, const char *text, size_t size) {
    return emit(lexer, GP_TOKEN_NUMBER, text, size);
}

static int on_string(void *lexer, const unsigned char *text, size_t size) {
    return emit(lexer, GP_TOKEN_STRING, text, size);
}

static int on_key(void *lexer, const unsigned char *text, size_t size) {
    return emit(lexer, GP_TOKEN_KEY, text, size);
}

static int descend(struct lexer *lexer, enum gp_token_type type) {
    if (lexer->is_muted) {
        return true;
    }
    if (lexer->depth == GP_DEEPEST_JSON) {
        lexer->refusal = "objects and arrays are nested deeper than the limit of 64";
        return false;
    }
    emit(lexer, type, "", 0);
    lexer->is_object[lexer->depth++] = type == GP_TOKEN_OBJECT;
    return true;
}

static int on_object(void *lexer) {
    return descend(lexer, GP_TOKEN_OBJECT);
}

static int on_array(void *lexer) {
    return descend(lexer, GP_TOKEN_ARRAY);
}

static int on_end(void *context) {
    struct lexer *lexer = context;
    lexer->depth--;
    return emit(lexer, GP_TOKEN_END, "", 0);
}

// The text that takes a new parser through one level of nesting, to where the old one was.
static const char *way_through(const struct lexer *lexer, int level) {
    bool is_object = lexer->is_object[level];
    if (level < lexer->depth - 1) {
        return is_object ? "{\"\":" : "[";
    }
    switch (lexer->last_type) {
    case GP_TOKEN_OBJECT:
    case GP_TOKEN_ARRAY:
        return is_object ? "{" : "[";
    case GP_TOKEN_KEY:
        return "{\"\"";
    default:
        return is_object ? "{\"\":\"\"" : "[\"\"";
    }
}

// A parser cannot go on after an error, so a new one takes over from the last good token.
static void start_parser(struct lexer *lexer) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    if (lexer->parser) {
        yajl_free(lexer->parser);
    }
    lexer->parser = yajl_alloc(&callbacks, NULL, lexer);
    // A name may hold any bytes.
    yajl_config(lexer->parser, yajl_dont_validate_strings, 1);
    yajl_config(lexer->parser, yajl_allow_multiple_values, 1);
    lexer->is_muted = true;
    for (int level = 0; level < lexer->depth; level++) {
        const char *text = way_through(lexer, level);
        yajl_parse(lexer->parser, (const unsigned char *)text, strlen(text));
    }
    lexer->is_muted = false;
    lexer->fed = lexer->settled;
}

static int64_t line_at(const struct lexer *lexer, size_t offset) {
    int64_t line = lexer->lines_before + 1;
    size_t done = 0;
    // Runs this short can be counted in a byte, which vectorises well.
    for (const size_t run = 128; done + run <= offset; done += run) {
        unsigned char count = 0;
        for (size_t i = 0; i < run; i++) {
            count += lexer->window.bytes[done + i] == '\n';
        }
        line += count;
    }
    for (; done < offset; done++) {
        line += lexer->window.bytes[done] == '\n';
    }
    return line;
}

// Returns false at a fault that cannot be mended.
static bool feed(struct lexer *lexer, size_t end) {
    unsigned char *text = lexer->window.bytes;
    while (lexer->fed < end) {
        if (yajl_parse(lexer->parser, text + lexer->fed, end - lexer->fed) == yajl_status_ok) {
            lexer->fed = end;
        } else if (!lexer->refusal && gp_mend_json((char *)text + lexer->settled,
                                                   lexer->window.size - lexer->settled)) {
            if (!lexer->outcome->mended++) {
                lexer->outcome->first_mended_line = line_at(lexer, lexer->settled);
            }
            start_parser(lexer);
        } else {
            return false;
        }
    }
    return true;
}

static void drop_settled_text(struct lexer *lexer) {
    lexer->lines_before = line_at(lexer, lexer->settled) - 1;
    lexer->bytes_before += (int64_t)lexer->settled;
    lexer->window.size -= lexer->settled;
    lexer->fed -= lexer->settled;
    memmove(lexer->window.bytes, lexer->window.bytes + lexer->settled, lexer->window.size);
    lexer->settled = 0;
}

// Where the token after the last good one begins.
static size_t next_token(const struct lexer *lexer) {
    const unsigned char *text = lexer->window.bytes;
    size_t at = lexer->settled;
    while (at < lexer->window.size && (isspace(text[at]) || text[at] == ',' || text[at] == ':')) {
        at++;
    }
    return at;
}

static bool fail_at_fault(struct lexer *lexer, const char *name, struct gp_error *error) {
    size_t at = next_token(lexer);
    char *complaint = (char *)yajl_get_error(lexer->parser, 0, NULL, 0);
    const char *cause = lexer->refusal;
    if (!cause) {
        // Such as "parse error: invalid object key (must be a string)\n".
        complaint[strcspn(complaint, "\n")] = '\0';
        cause = strchr(complaint, ':') ? strchr(complaint, ':') + 2 : complaint;
    }
    const char *excerpt = (const char *)lexer->window.bytes + at;
    int size = 0;
    while (size < EXCERPT_SIZE && at + size < lexer->window.size && !iscntrl(excerpt[size] & 255)) {
        size++;
    }
    gp_fail(error, "%s, line %lld (byte %lld), at '%.*s': %s%s", name,
            (long long)line_at(lexer, at), (long long)lexer->bytes_before + (long long)at, size,
            excerpt, lexer->refusal ? "" : "not valid JSON: ", cause);
    yajl_free_error(lexer->parser, (unsigned char *)complaint);
    return false;
}

static bool is_zeros(const void *bytes, size_t size) {
    return !size ||
           (!*(const char *)bytes && memcmp(bytes, (const char *)bytes + 1, size - 1) == 0);
}

// A file system may leave zeros where a crash cut a file. Reads on to see if that is all there is.
static bool ends_in_zeros(struct lexer *lexer, struct gp_chars next, struct gp_stream *stream) {
    size_t consumed = lexer->fed + yajl_get_bytes_consumed(lexer->parser);
    size_t from = GP_MIN(consumed + 1, lexer->window.size - 1);
    if (lexer->refusal || !is_zeros(lexer->window.bytes + from, lexer->window.size - from)) {
        return false;
    }
    while (next.size && is_zeros(next.bytes, next.size)) {
        next = gp_stream_read(stream);
    }
    return !next.size;
}

// Returns false at a fault; true at the end, or if the handler gave up.
static bool read_blocks(struct lexer *lexer, struct gp_stream *stream) {
    struct gp_chars block = gp_stream_read(stream);
    lexer->settled = gp_begins_with(block, GP_BYTE_ORDER_MARK) ? strlen(GP_BYTE_ORDER_MARK) : 0;
    start_parser(lexer);
    for (bool is_last = false; !is_last;) {
        gp_buffer_append(&lexer->window, block.bytes, block.size);
        block = gp_stream_read(stream);
        is_last = !block.size;
        size_t held_back = is_last ? 0 : GP_MIN(lexer->window.size, GP_MEND_LOOKAHEAD);
        bool is_sound = feed(lexer, lexer->window.size - held_back);
        if (!gp_deliver(lexer->delivery, lexer->window.bytes, lexer->settled)) {
            return true;
        }
        if (!is_sound) {
            return ends_in_zeros(lexer, block, stream);
        }
        drop_settled_text(lexer);
        if (lexer->window.size > GP_LONGEST_STRING) {
            lexer->refusal = "a string, number or blank is longer than the limit of 16 MiB";
            return false;
        }
    }
    return true;
}

bool gp_read_tokens(struct gp_stream *stream, const char *name, gp_token_handler *handler,
                    void *context, struct gp_json_outcome *outcome, struct gp_error *error) {
    struct gp_delivery *delivery = gp_allocate(1, sizeof *delivery);
    *delivery = (struct gp_delivery){.handler = handler, .context = context};
    struct lexer lexer = {.delivery = delivery, .outcome = outcome};
    *outcome = (struct gp_json_outcome){0};
    bool is_sound = read_blocks(&lexer, stream);
    bool is_read = gp_delivery_finish(delivery) &&
                   (is_sound ? gp_stream_check(stream, error) : fail_at_fault(&lexer, name, error));
    free(delivery);
    outcome->is_cut = is_read && (lexer.depth > 0 || gp_stream_is_cut(stream));
    outcome->last_line = line_at(&lexer, lexer.window.size);
    yajl_free(lexer.parser);
    free(lexer.window.bytes);
    return is_read;
}
