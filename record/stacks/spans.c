// Sorts and bisects ranges of addresses.
#include "spans.h"

static int compare_spans(const void *first, const void *second) {
    const struct gp_span *a = first;
    const struct gp_span *b = second;
    return a->start != b->start ? GP_COMPARE(a->start, b->start) : GP_COMPARE(a->value, b->value);
}

void gp_spans_sort(gp_spans *spans) {
    gp_sort(spans->items, spans->count, sizeof *spans->items, compare_spans);
}

const struct gp_span *gp_spans_find(const gp_spans *spans, uint64_t address) {
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low && address < spans->items[low - 1].end ? &spans->items[low - 1] : NULL;
}
