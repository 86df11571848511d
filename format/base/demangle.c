// Demangles C++ symbols with libiberty, within limits on stack and output.
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "gpuperf/memory.h"
#include "gpuperf/text.h"

// libiberty's own limit refuses symbols over 1 KiB, which PyTorch has. It keeps its tables on
// the stack, though, so some limit is needed.
#define LONGEST_SYMBOL (8 << 10)
// Back-references can double the output with every few bytes of input.
#define LONGEST_NAME (256 << 10)

struct output {
    struct gp_buffer name;
    jmp_buf give_up; // The callback interface allocates nothing, so it is safe to jump out of.
};

static void collect(const char *piece, size_t size, void *context) {
    struct output *output = context;
    if (output->name.size + size > LONGEST_NAME) {
        longjmp(output->give_up, 1);
    }
    gp_buffer_append(&output->name, piece, size);
}

static bool demangle_into(struct output *output, const char *symbol) {
    if (setjmp(output->give_up)) {
        return false;
    }
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
                                      collect, output);
}

char *gp_demangle(const char *symbol) {
    struct output output = {0};
    if (strncmp(symbol, "_Z", 2) == 0 && strlen(symbol) <= LONGEST_SYMBOL &&
        demangle_into(&output, symbol)) {
        gp_buffer_append(&output.name, "", 1);
        return (char *)output.name.bytes;
    }
    free(output.name.bytes);
    return gp_format("%s", symbol);
}
