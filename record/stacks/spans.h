// Ranges of addresses, each with a value, sorted once and then searched.
#ifndef GPUPERF_RECORD_SPANS_H
#define GPUPERF_RECORD_SPANS_H

#include <stdint.h>

#include "gpuperf/memory.h"

struct gp_span {
    uint64_t start;
    uint64_t end;
    uint64_t value;
};

typedef GP_ARRAY(struct gp_span) gp_spans;

void gp_spans_sort(gp_spans *spans);
// The span that starts last at or before the address, if it holds it; or NULL.
const struct gp_span *gp_spans_find(const gp_spans *spans, uint64_t address);

#endif
