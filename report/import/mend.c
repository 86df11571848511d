// Kineto has written names without escaping them and `inf` for a ratio, Python writes NaN, and
// tracers that append events leave a comma after the last.
#include "mend.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "gpuperf/memory.h"

static char *skip_space(char *at, const char *end) {
    while (at < end && isspace((unsigned char)*at)) {
        at++;
    }
    return at;
}

// An escape that runs past `end` is given the benefit of the doubt.
static bool is_escape(const char *at, const char *end) {
    if (end - at < 2 || at[1] != 'u') {
        return end - at < 2 || (at[1] && strchr("\"\\/bfnrt", at[1]));
    }
    for (int i = 2; i < 6 && i < end - at; i++) {
        if (!isxdigit((unsigned char)at[i])) {
            return false;
        }
    }
    return true;
}

// A line break ends the attempt: more likely a quote is missing.
static bool mend_string(char *at, const char *end) {
    bool has_changed = false;
    for (at++; at < end && *at != '"' && *at != '\n' && *at; at++) {
        if ((unsigned char)*at < ' ') {
            *at = '?';
            has_changed = true;
        } else if (*at == '\\' && !is_escape(at, end)) {
            *at = '/';
            has_changed = true;
        } else if (*at == '\\' && at + 1 < end) {
            at++;
        }
    }
    return has_changed;
}

// `null` is longer than `inf`, so the word becomes an empty string, which is no number either.
static bool mend_number(char *at, const char *end) {
    static const char *const words[] = {"-infinity", "infinity", "-inf", "inf", "-nan", "nan"};
    for (size_t i = 0; i < GP_COUNT_OF(words); i++) {
        size_t size = strlen(words[i]);
        if ((size_t)(end - at) >= size && strncasecmp(at, words[i], size) == 0) {
            memset(at, ' ', size);
            memset(at, '"', 2);
            return true;
        }
    }
    return false;
}

bool gp_mend_json(char *text, size_t size) {
    const char *end = text + size;
    char *at = skip_space(text, end);
    if (at < end && (*at == ',' || *at == ':')) {
        char *separator = at;
        at = skip_space(at + 1, end);
        if (*separator == ',' && at < end && (*at == ']' || *at == '}')) {
            *separator = ' ';
            return true;
        }
    }
    return at < end && (*at == '"' ? mend_string(at, end) : mend_number(at, end));
}
