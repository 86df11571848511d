// Says what is at an address in a file, with libdw. One thread at a time may use a gp_symbols.
// Addresses are as the file's own headers count.
#ifndef GPUPERF_RECORD_SYMBOLS_H
#define GPUPERF_RECORD_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

#include "gpuperf/memory.h"

struct gp_symbols;

struct gp_symbols *gp_symbols_create(void);
void gp_symbols_free(struct gp_symbols *symbols);

// The demangled name, or "file+0x1234" if it has none. The caller frees the result.
char *gp_symbols_function(struct gp_symbols *symbols, const char *path, uint64_t address);

// What is not known is NULL or 0.
struct gp_source_frame {
    char *function;
    char *file;
    int line;
    bool is_inlined;
};

typedef GP_ARRAY(struct gp_source_frame) gp_source_frames;

// One frame, and before it one for each function inlined there, innermost first. Nothing is known
// of a file that no longer has that build id, given in hex; an empty one matches any.
gp_source_frames gp_symbols_frames(struct gp_symbols *symbols, const char *path,
                                   const char *build_id, uint64_t address);
void gp_source_frames_free(gp_source_frames *frames);

#endif
