// The programs and libraries that sampled processes have mapped. Each is read when first needed.
#ifndef GPUPERF_RECORD_PERF_MODULES_H
#define GPUPERF_RECORD_PERF_MODULES_H

#include <elfutils/libdw.h>

#include "../messages.h"
#include "../stacks/spans.h"
#include "python.h"

// Addresses are as the file's own headers count.
struct gp_module {
    const char *path; // Or what the kernel calls a mapping of no file, such as [vdso].
    int64_t number;
    bool is_read;
    Elf *elf;               // NULL if it cannot be read.
    void *image;            // The vdso's.
    Dwarf_CFI *cfi;         // Or NULL.
    uint64_t index_address; // Of .eh_frame_hdr, or 0.
    char build_id[GP_BUILD_ID_DIGITS + 1];
    gp_spans code; // By offset in the file. Each value is the address of its start.
    // If it is CPython's.
    bool is_interpreter;
    struct gp_interpreter interpreter; // With no layout if the version is not known.
    struct gp_span loop;               // The function that runs bytecode.
};

// All zeros is empty.
struct gp_modules {
    struct gp_interner keys;
    GP_ARRAY(struct gp_module *) all;
};

// The inode tells a file from another that had its path before.
struct gp_module *gp_modules_find(struct gp_modules *modules, const char *path, uint64_t inode);
void gp_modules_free(struct gp_modules *modules);

// Reads the module if need be. Where that fails, the offset stands for the address.
uint64_t gp_module_address(struct gp_module *module, uint64_t offset);
// Where the unwind tables say that the function at the address begins, or 0.
uint64_t gp_module_function_start(const struct gp_module *module, uint64_t address);
// The instructions there, or NULL.
const unsigned char *gp_module_code(const struct gp_module *module, uint64_t address, size_t size);

#endif
