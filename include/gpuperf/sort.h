// A stable sort of integer keys, for the hot paths where qsort's callbacks cost too much.
#ifndef GPUPERF_SORT_H
#define GPUPERF_SORT_H

#include <stddef.h>
#include <stdint.h>

struct gp_sort_item {
    int64_t key;
    size_t position;
};

// `scratch` has room for `count` items. Input that is nearly sorted takes little more than a pass.
void gp_sort_by_key(struct gp_sort_item *items, struct gp_sort_item *scratch, size_t count);

#endif
