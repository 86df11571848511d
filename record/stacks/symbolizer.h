// Looks addresses up on a thread of its own, since a large library takes long enough to read that
// the target's buffers would fill. Only one other thread may call these.
#ifndef GPUPERF_RECORD_SYMBOLIZER_H
#define GPUPERF_RECORD_SYMBOLIZER_H

#include "symbols.h"

struct gp_symbolizer;

struct gp_lookup {
    size_t number; // Lookups are done in this order.
    char *path;
    char *build_id;
    uint64_t address;
    // To be read only once it is done.
    gp_source_frames frames;
    bool is_in_library; // As gp_is_library has it.
};

struct gp_symbolizer *gp_symbolizer_create(void);
void gp_symbolizer_free(struct gp_symbolizer *symbolizer);

// The same question gives the same lookup, which lives as long as the symbolizer.
const struct gp_lookup *gp_symbolizer_ask(struct gp_symbolizer *symbolizer, const char *path,
                                          const char *build_id, uint64_t address);
bool gp_symbolizer_is_done(const struct gp_symbolizer *symbolizer, const struct gp_lookup *lookup);
void gp_symbolizer_wait(struct gp_symbolizer *symbolizer, const struct gp_lookup *lookup);

#endif
