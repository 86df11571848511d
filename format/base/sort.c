// A merge sort that leaves ordered stretches alone.
#include "gpuperf/sort.h"

#include <string.h>

#define FEW_ITEMS 16

static void insertion_sort(struct gp_sort_item *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct gp_sort_item item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--) {
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

void gp_sort_by_key(struct gp_sort_item *items, struct gp_sort_item *scratch, size_t count) {
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count);
        return;
    }
    size_t half = count / 2;
    gp_sort_by_key(items, scratch, half);
    gp_sort_by_key(items + half, scratch, count - half);

    // Only the end of the first half that overlaps the second has to move.
    size_t out = half;
    while (out > 0 && items[out - 1].key > items[half].key) {
        out--;
    }
    size_t moved = half - out;
    memcpy(scratch, items + out, moved * sizeof *items);
    size_t right = half;
    for (size_t left = 0; left < moved; out++) {
        if (right < count && items[right].key < scratch[left].key) {
            items[out] = items[right++];
        } else {
            items[out] = scratch[left++];
        }
    }
}
