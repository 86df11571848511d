// Keeps names from acting on a terminal, and finds the word that a typing slip was meant to be.
#include "gpuperf/text.h"

#include <string.h>

#include "gpuperf/memory.h"

size_t gp_utf8_decode(const char *text, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (size == 0) {
        return 0;
    }
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > size) {
        return 0;
    }
    uint32_t value = bytes[0] & (0x7F >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[i] & 0x3F);
    }
    bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
    if (value < smallest[length] || value > 0x10FFFF || is_surrogate) {
        return 0;
    }
    *code_point = value;
    return length;
}

static bool acts_on_terminal(uint32_t c) {
    bool is_control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
    bool reorders_text = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return is_control || reorders_text;
}

char *gp_printable(const char *text) {
    size_t size = strlen(text);
    char *safe = gp_allocate(4 * size + 1, 1);
    char *out = safe;
    for (size_t at = 0; at < size;) {
        uint32_t code_point = 0;
        size_t length = gp_utf8_decode(text + at, size - at, &code_point);
        if (length == 0 || acts_on_terminal(code_point)) {
            out += snprintf(out, 5, "\\x%02x", (unsigned char)text[at++]);
        } else {
            out = mempcpy(out, text + at, length);
            at += length;
        }
    }
    return safe;
}

void gp_print_safely(FILE *stream, const char *text) {
    char *safe = gp_printable(text);
    fputs(safe, stream);
    free(safe);
}

static size_t edit_distance(const char *from, const char *to) {
    size_t length = strlen(to);
    size_t *row = gp_allocate(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (*from != to[j - 1]);
            size_t insert_or_delete = GP_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = GP_MIN(replace, insert_or_delete);
        }
    }
    size_t distance = row[length];
    free(row);
    return distance;
}

void gp_suggest(struct gp_suggestion *suggestion, const char *candidate) {
    size_t distance = edit_distance(suggestion->typed, candidate);
    bool is_close = distance <= 2 && distance < strlen(suggestion->typed);
    if (is_close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

char *gp_shell_word(const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "%+,-./:=@_";
    struct gp_buffer copy = {0};
    bool needs_quotes = !*word || word[strspn(word, plain)];
    gp_buffer_append(&copy, "'", needs_quotes);
    for (; *word; word++) {
        gp_buffer_append(&copy, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    gp_buffer_append(&copy, "'", needs_quotes);
    gp_buffer_append(&copy, "", 1);
    return (char *)copy.bytes;
}
