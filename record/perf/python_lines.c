// The three forms of table: those of 3.9, of 3.10, and of 3.11 on.
#include "python_lines.h"

#include <limits.h>
#include <stdint.h>

#define NO_LINE_IN_3_10 (-128)

// The forms of an entry from 3.11 on. Those below the first stay on the same line.
enum {
    FORM_SAME_LINE = 10, // The next two move on by one line and by two.
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NO_LINE = 15,
};

// Each pair steps the offset, and then the line.
static int64_t in_steps(const struct gp_buffer *table, int64_t line, int64_t offset) {
    for (size_t i = 0; i + 1 < table->size && (offset -= table->bytes[i]) >= 0; i += 2) {
        line += (int8_t)table->bytes[i + 1];
    }
    return line;
}

// Each pair is the size of a stretch, and the step to its line.
static int64_t in_stretches(const struct gp_buffer *table, int64_t line, int64_t offset) {
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        int8_t step = (int8_t)table->bytes[i + 1];
        line += step == NO_LINE_IN_3_10 ? 0 : step;
        if ((offset -= table->bytes[i]) < 0) {
            return step == NO_LINE_IN_3_10 ? 0 : line;
        }
    }
    return 0;
}

// Six bits a byte, lowest first, while the seventh is set. The lowest of all is the sign.
static int64_t signed_number(const struct gp_buffer *table, size_t at) {
    int64_t bits = 0;
    for (int shift = 0; at < table->size && shift < 36; shift += 6) {
        bits |= (int64_t)(table->bytes[at] & 0x3F) << shift;
        if (!(table->bytes[at++] & 0x40)) {
            break;
        }
    }
    return bits & 1 ? -(bits >> 1) : bits >> 1;
}

// Only an entry's first byte has its top bit set. It gives the form, and a count of instructions.
static int64_t in_locations(const struct gp_buffer *table, int64_t line, int64_t offset) {
    for (size_t i = 0; i < table->size; i++) {
        int first = table->bytes[i];
        int form = first >> 3 & 0xF;
        if (!(first & 0x80)) {
            continue;
        }
        if (form == FORM_NO_COLUMNS || form == FORM_LONG) {
            line += signed_number(table, i + 1);
        } else if (form > FORM_SAME_LINE && form != FORM_NO_LINE) {
            line += form - FORM_SAME_LINE;
        }
        if ((offset -= 2 * ((first & 7) + 1)) < 0) {
            return form == FORM_NO_LINE ? 0 : line;
        }
    }
    return 0;
}

int gp_python_line(int minor, const struct gp_buffer *table, int first_line, int offset) {
    int64_t line = minor <= 9    ? in_steps(table, first_line, offset)
                   : minor == 10 ? in_stretches(table, first_line, offset)
                                 : in_locations(table, first_line, offset);
    return line > 0 && line <= INT_MAX ? (int)line : 0;
}
