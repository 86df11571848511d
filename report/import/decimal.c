// Parses decimals with integer arithmetic.
#include "decimal.h"

#include <math.h>

#include "gpuperf/memory.h"
#include "gpuperf/schema.h"

#define MOST_EXPONENT 100000
#define MOST_SAFE_DIGITS 18

struct decimal {
    bool is_negative;
    struct gp_chars whole;
    struct gp_chars fraction;
    int64_t exponent;
};

static bool take(struct gp_chars *text, char character) {
    bool is_there = text->size && text->bytes[0] == character;
    text->bytes += is_there;
    text->size -= is_there;
    return is_there;
}

static bool take_minus(struct gp_chars *text) {
    return !take(text, '+') && take(text, '-');
}

static void skip_spaces(struct gp_chars *text) {
    while (take(text, ' ')) {
    }
}

static struct gp_chars take_digits(struct gp_chars *text) {
    struct gp_chars digits = {text->bytes, 0};
    while (digits.size < text->size && (unsigned)(digits.bytes[digits.size] - '0') <= 9) {
        digits.size++;
    }
    text->bytes += digits.size;
    text->size -= digits.size;
    return digits;
}

static bool split(struct gp_chars text, struct decimal *decimal) {
    skip_spaces(&text);
    decimal->is_negative = take_minus(&text);
    decimal->whole = take_digits(&text);
    decimal->fraction = take(&text, '.') ? take_digits(&text) : (struct gp_chars){0};
    decimal->exponent = 0;
    if (take(&text, 'e') || take(&text, 'E')) {
        bool is_negative = take_minus(&text);
        struct gp_chars digits = take_digits(&text);
        if (!digits.size) {
            return false;
        }
        for (size_t i = 0; i < digits.size && decimal->exponent < MOST_EXPONENT; i++) {
            decimal->exponent = 10 * decimal->exponent + (digits.bytes[i] - '0');
        }
        decimal->exponent *= is_negative ? -1 : 1;
    }
    skip_spaces(&text);
    return !text.size && decimal->whole.size + decimal->fraction.size > 0;
}

// Zeros extend the digits without end in both directions.
static int digit_at(const struct decimal *decimal, int64_t place) {
    if ((size_t)place < decimal->whole.size) {
        return decimal->whole.bytes[place] - '0';
    }
    place -= (int64_t)decimal->whole.size;
    return (size_t)place < decimal->fraction.size ? decimal->fraction.bytes[place] - '0' : 0;
}

static int64_t parse(struct gp_chars text, int power, bool must_be_whole) {
    struct decimal decimal;
    if (!split(text, &decimal)) {
        return GP_NULL;
    }
    int64_t digit_count = (int64_t)(decimal.whole.size + decimal.fraction.size);
    int64_t point = (int64_t)decimal.whole.size + decimal.exponent + power;
    int64_t value = 0;
    for (int64_t place = 0; place < point && (value || place < digit_count); place++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit_at(&decimal, place), &value)) {
            return GP_NULL;
        }
    }
    for (int64_t place = GP_MAX(point, 0); must_be_whole && place < digit_count; place++) {
        if (digit_at(&decimal, place)) {
            return GP_NULL;
        }
    }
    if (digit_at(&decimal, point) >= 5 && __builtin_add_overflow(value, 1, &value)) {
        return GP_NULL;
    }
    return decimal.is_negative ? -value : value;
}

// Nearly every number is a few digits and nothing else. Gives GP_NULL for the rest.
static int64_t parse_digits(struct gp_chars text, int power) {
    if (!text.size || text.size + power > MOST_SAFE_DIGITS + 1) {
        return GP_NULL;
    }
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)(text.bytes[i] - '0');
        if (digit > 9) {
            return GP_NULL;
        }
        value = 10 * value + digit;
    }
    for (int i = 0; i < power; i++) {
        value *= 10;
    }
    return value <= INT64_MAX ? (int64_t)value : GP_NULL;
}

int64_t gp_parse_scaled(struct gp_chars text, int power) {
    int64_t value = parse_digits(text, power);
    return value != GP_NULL ? value : parse(text, power, false);
}

// Copies a short text for the C library, which needs a NUL after it.
static bool terminate(struct gp_chars text, char *copy, size_t room) {
    if (!text.size || text.size >= room) {
        return false;
    }
    memcpy(copy, text.bytes, text.size);
    copy[text.size] = '\0';
    return true;
}

int64_t gp_parse_integer(struct gp_chars text) {
    int64_t value = parse_digits(text, 0);
    if (value != GP_NULL) {
        return value;
    }
    char copy[sizeof "0x0123456789abcdef"];
    if (text.size > 2 && memcmp(text.bytes, "0x", 2) == 0 && terminate(text, copy, sizeof copy)) {
        char *end;
        uint64_t bits = strtoull(copy, &end, 16);
        return end == copy + text.size ? (int64_t)bits : GP_NULL;
    }
    return parse(text, 0, true);
}

int64_t gp_parse_real(struct gp_chars text) {
    char copy[128];
    struct decimal decimal;
    if (!split(text, &decimal) || !terminate(text, copy, sizeof copy)) {
        return GP_NULL;
    }
    double real = strtod(copy, NULL);
    return isfinite(real) ? gp_from_real(real) : GP_NULL;
}
