// Tells the user's own native code from the rest. Any function or file may be NULL.
#ifndef GPUPERF_RECORD_USER_CODE_H
#define GPUPERF_RECORD_USER_CODE_H

#include <stdbool.h>

enum gp_code_owner {
    GP_CODE_USER,
    GP_CODE_OTHER,
    GP_CODE_NAMELESS,      // In the user's file, but with no symbol.
    GP_CODE_RUNTIME,       // Inside the CUDA runtime.
    GP_CODE_RUNTIME_ENTRY, // Named as the runtime's calls are, and with no source.
    GP_CODE_LIBRARY_ENTRY, // Likewise for cuBLAS or the like, linked into the user's file.
    GP_CODE_STUB,          // What a compiler writes for a <<<>>> launch.
};

// Whether the program or shared library belongs to the system, CUDA or an installed package.
bool gp_is_library(const char *path);
enum gp_code_owner gp_native_owner(const char *module, bool is_library, const char *function,
                                   const char *file);
bool gp_is_our_script(const char *file); // The one that --pytorch injects.
bool gp_is_users_script(const char *function, const char *file);
// Whether this is the host function that nvcc gives the kernel's own name. Both are demangled.
bool gp_is_named_as_kernel(const char *function, const char *kernel);

#endif
