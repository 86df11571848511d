// Names the function at an address in a file, with libdw.
#ifndef GPUPERF_RECORD_SYMBOLS_H
#define GPUPERF_RECORD_SYMBOLS_H

#include <stdint.h>

struct gp_symbols;

struct gp_symbols *gp_symbols_create(void);
void gp_symbols_free(struct gp_symbols *symbols);

// The demangled name, or "file+0x1234" if it has none. `address` is as the file's own headers
// count. The caller frees the result.
char *gp_symbols_function(struct gp_symbols *symbols, const char *path, uint64_t address);

#endif
