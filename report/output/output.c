// The buffered byte writer, and its number formats.
#include "output/output.h"

#include <errno.h>
#include <stdarg.h>

#include "gpuperf/memory.h"

enum {
    BUFFER_SIZE = 256 << 10,
    LONGEST_NUMBER = 32
};

struct gp_output gp_output_to_sink(gp_output_sink *sink, void *context) {
    return (struct gp_output){
        .start = gp_resize(NULL, BUFFER_SIZE, 1),
        .capacity = BUFFER_SIZE,
        .sink = sink,
        .context = context,
    };
}

static int write_to_stream(void *stream, const char *bytes, size_t size) {
    if (fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0) {
        return 0;
    }
    return errno ? errno : EIO;
}

struct gp_output gp_output_to_stream(FILE *stream) {
    return gp_output_to_sink(write_to_stream, stream);
}

int gp_output_flush(struct gp_output *output) {
    if (output->sink) {
        if (output->size > 0 && !output->failure) {
            output->failure = output->sink(output->context, output->start, output->size);
        }
        output->size = 0;
    }
    return output->failure;
}

int gp_output_close(struct gp_output *output) {
    int failure = gp_output_flush(output);
    free(output->start);
    *output = (struct gp_output){.failure = failure};
    return failure;
}

void gp_output_make_room(struct gp_output *output, size_t size) {
    gp_output_flush(output);
    output->start = gp_grow(output->start, &output->capacity, output->size + size + 1, 1);
}

static const char digit_pairs[] = "0001020304050607080910111213141516171819"
                                  "2021222324252627282930313233343536373839"
                                  "4041424344454647484950515253545556575859"
                                  "6061626364656667686970717273747576777879"
                                  "8081828384858687888990919293949596979899";

static size_t count_digits(uint64_t value) {
    size_t digits = 1;
    for (; value >= 10000; value /= 10000) {
        digits += 4;
    }
    return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

static void put_digits(struct gp_output *output, bool is_negative, uint64_t value) {
    char *first = gp_output_reserve(output, LONGEST_NUMBER);
    size_t size = is_negative + count_digits(value);
    char *at = first + size;
    output->size += size;
    *first = '-';
    for (; value >= 100; value /= 100) {
        at -= 2;
        memcpy(at, &digit_pairs[value % 100 * 2], 2);
    }
    if (value >= 10) {
        memcpy(at - 2, &digit_pairs[value * 2], 2);
    } else {
        at[-1] = (char)('0' + value);
    }
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

void gp_put_integer(struct gp_output *output, int64_t value) {
    put_digits(output, value < 0, magnitude(value));
}

void gp_put_thousandths(struct gp_output *output, int64_t value) {
    put_digits(output, value < 0, magnitude(value) / 1000);
    unsigned fraction = magnitude(value) % 1000;
    char *at = gp_output_reserve(output, 4);
    at[0] = '.';
    at[1] = (char)('0' + fraction / 100);
    memcpy(at + 2, &digit_pairs[fraction % 100 * 2], 2);
    output->size += 4;
}

void gp_put_real(struct gp_output *output, double value) {
    if (value > -1e15 && value < 1e15 && value == (double)(int64_t)value) {
        gp_put_integer(output, (int64_t)value);
        return;
    }
    char *at = gp_output_reserve(output, LONGEST_NUMBER);
    int size = snprintf(at, LONGEST_NUMBER, "%.15g", value);
    if (strtod(at, NULL) != value) {
        size = snprintf(at, LONGEST_NUMBER, "%.17g", value);
    }
    output->size += size;
}

void gp_put_format(struct gp_output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size > 0) {
        va_start(arguments, format);
        vsnprintf(gp_output_reserve(output, size + 1), size + 1, format, arguments);
        va_end(arguments);
        output->size += size;
    }
}
