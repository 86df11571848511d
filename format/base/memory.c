// Allocation that does not return failure.
#include "gpuperf/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("gpuperf: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *gp_allocate(size_t count, size_t size) {
    return checked(calloc(GP_MAX(count, 1), GP_MAX(size, 1)));
}

void *gp_resize(void *items, size_t count, size_t size) {
    return checked(reallocarray(items, GP_MAX(count, 1), GP_MAX(size, 1)));
}

char *gp_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *gp_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity) {
        return items;
    }
    *capacity = GP_MAX(needed, 2 * *capacity + 8);
    return gp_resize(items, *capacity, size);
}

unsigned char *gp_buffer_extend(struct gp_buffer *buffer, size_t size) {
    buffer->bytes = gp_grow(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void gp_buffer_append(struct gp_buffer *buffer, const void *bytes, size_t size) {
    if (size) {
        memcpy(gp_buffer_extend(buffer, size), bytes, size);
    }
}

void gp_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count > 1) {
        qsort(items, count, size, compare);
    }
}
