// Allocation and growable arrays. Running out of memory aborts, so sizes that come from a file or
// from the target are checked against a limit before they get here. The collector uses none of it.
#ifndef GPUPERF_MEMORY_H
#define GPUPERF_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define GP_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define GP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GP_MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for qsort.
#define GP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Also builds a function for AVX2, whose 64-bit comparisons let its loops be vectorised, and picks
// a version at start-up. That is too early for a sanitizer's instrumented code.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define GP_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define GP_VECTORISED
#endif

// Each result is released with free().
__attribute__((returns_nonnull)) void *gp_allocate(size_t count, size_t size); // Zeroed.
__attribute__((returns_nonnull)) void *gp_resize(void *items, size_t count, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *gp_format(const char *format, ...);

// Returns `items`, moved if need be, with room for `needed` of them.
__attribute__((returns_nonnull)) void *gp_grow(void *items, size_t *capacity, size_t needed,
                                               size_t size);

// A growable array. All zeros is an empty one; free(array.items) releases it.
#define GP_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define GP_RESERVE(array, needed) \
    ((array).items = gp_grow((array).items, &(array).capacity, needed, sizeof *(array).items))

// Appends an item. Pointers into the array do not survive this.
#define GP_PUSH(array, ...)                                        \
    do {                                                           \
        if ((array).count >= (array).capacity || !(array).items) { \
            GP_RESERVE(array, (array).count + 1);                  \
        }                                                          \
        (array).items[(array).count] = (__VA_ARGS__);              \
        (array).count++;                                           \
    } while (0)

// Bytes that grow at the end. All zeros is empty; free(buffer.bytes) releases it.
struct gp_buffer {
    unsigned char *bytes;
    size_t size;
    size_t capacity;
};

// Adds `size` bytes of unspecified content, and returns the first.
unsigned char *gp_buffer_extend(struct gp_buffer *buffer, size_t size);
void gp_buffer_append(struct gp_buffer *buffer, const void *bytes, size_t size);

// qsort, for an array that may be empty and NULL.
void gp_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
