// Durations, sizes and counts, to and from the way people write them.
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "gpuperf/clock.h"
#include "gpuperf/memory.h"
#include "gpuperf/schema.h"
#include "gpuperf/text.h"

struct unit {
    const char *name;
    int64_t scale;
};

// Three significant digits, in the largest unit that leaves a whole part.
static struct gp_shown show(int64_t value, const struct unit *units, size_t count) {
    struct gp_shown shown = {"-"};
    if (value == GP_NULL) {
        return shown;
    }
    double magnitude = value < 0 ? -(double)value : (double)value;
    size_t chosen = 0;
    while (chosen + 1 < count && magnitude >= 0.9995 * (double)units[chosen + 1].scale) {
        chosen++;
    }
    double scale = (double)units[chosen].scale;
    int decimals = chosen == 0 || magnitude / scale >= 99.95 ? 0
                   : magnitude / scale >= 9.995              ? 1
                                                             : 2;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, (double)value / scale,
             units[chosen].name);
    return shown;
}

struct gp_shown gp_show_duration(int64_t ns) {
    static const struct unit units[] = {
        {"ns", 1}, {"us", GP_MICROSECOND}, {"ms", GP_MILLISECOND}, {"s", GP_SECOND}};
    return show(ns, units, GP_COUNT_OF(units));
}

struct gp_shown gp_show_bytes(int64_t bytes) {
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", INT64_C(1) << 40}};
    return show(bytes, units, GP_COUNT_OF(units));
}

struct gp_shown gp_show_count(int64_t count) {
    struct gp_shown shown = {"-"};
    if (count == GP_NULL) {
        return shown;
    }
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    char *out = shown.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0) {
            *out++ = ',';
        }
        *out++ = digits[i];
    }
    *out = '\0';
    return shown;
}

// Reads a decimal number and a unit, in integers: a double would lose nanoseconds.
static bool parse(const char *text, const struct unit *units, size_t count, int64_t *value) {
    __int128 digits = 0;
    __int128 divisor = 1;
    int digit_count = 0;
    bool in_fraction = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        if (++digit_count > 24) {
            return false;
        }
        digits = 10 * digits + (*text - '0');
        divisor *= in_fraction ? 10 : 1;
    }
    text += strspn(text, " ");
    for (size_t i = 0; i < count && digit_count; i++) {
        if (strcasecmp(text, units[i].name) == 0) {
            __int128 scaled = digits * units[i].scale / divisor;
            *value = (int64_t)scaled;
            return scaled < GP_TIME_LIMIT;
        }
    }
    return false;
}

bool gp_parse_duration(const char *text, int64_t *ns) {
    static const struct unit units[] = {{"", GP_SECOND},         {"ns", 1},
                                        {"us", GP_MICROSECOND},  {"ms", GP_MILLISECOND},
                                        {"s", GP_SECOND},        {"m", 60 * GP_SECOND},
                                        {"min", 60 * GP_SECOND}, {"h", 3600 * GP_SECOND}};
    return parse(text, units, GP_COUNT_OF(units), ns);
}

bool gp_parse_bytes(const char *text, int64_t *bytes) {
    static const struct unit units[] = {{"", 1},
                                        {"B", 1},
                                        {"K", 1 << 10},
                                        {"KB", 1 << 10},
                                        {"KiB", 1 << 10},
                                        {"M", 1 << 20},
                                        {"MB", 1 << 20},
                                        {"MiB", 1 << 20},
                                        {"G", 1 << 30},
                                        {"GB", 1 << 30},
                                        {"GiB", 1 << 30},
                                        {"T", INT64_C(1) << 40},
                                        {"TB", INT64_C(1) << 40},
                                        {"TiB", INT64_C(1) << 40}};
    return parse(text, units, GP_COUNT_OF(units), bytes);
}
