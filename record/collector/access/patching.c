// Keeps the modules that have a kernel which may be chosen, and patches each when it is needed. A
// patched kernel is slow even when it is not looked at, and a module is patched as a whole.
#include <elf.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "../../image.h"
#include "access.h"

GP_EMBED(patch, GP_PATCH_FILE);

#define STO_CUDA_ENTRY 0x10

static const struct {
    Sanitizer_InstructionId instructions;
    const char *function;
} patches[] = {
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "gpuperf_global"},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "gpuperf_shared"},
    {SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "gpuperf_local"},
    {SANITIZER_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS, "gpuperf_cluster"},
    {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "gpuperf_matrix"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "gpuperf_copy"},
};

// A cubin that the driver has accepted, and so is sound. The collector has no libelf.
struct symbols {
    const char *next; // NULL if there is no table.
    const char *end;
    const char *names;
};

static Elf64_Shdr section_at(const char *cubin, const Elf64_Ehdr *header, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, cubin + header->e_shoff + index * sizeof section, sizeof section);
    return section;
}

static struct symbols symbols_of(const char *cubin, size_t size) {
    Elf64_Ehdr header = {0};
    if (cubin && size >= sizeof header && memcmp(cubin, ELFMAG, SELFMAG) == 0) {
        memcpy(&header, cubin, sizeof header);
    }
    for (size_t i = 0; i < header.e_shnum && header.e_shoff + (i + 1) * sizeof(Elf64_Shdr) <= size;
         i++) {
        Elf64_Shdr table = section_at(cubin, &header, i);
        if (table.sh_type == SHT_SYMTAB) {
            return (struct symbols){cubin + table.sh_offset,
                                    cubin + table.sh_offset + table.sh_size,
                                    cubin + section_at(cubin, &header, table.sh_link).sh_offset};
        }
    }
    return (struct symbols){0};
}

// The next kernel, or the next device function that is not inside one. NULL after the last.
static const char *next_function(struct symbols *symbols, bool is_kernel) {
    while (symbols->next != symbols->end) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols->next, sizeof symbol);
        symbols->next += sizeof symbol;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx && !symbol.st_value &&
            !(symbol.st_other & STO_CUDA_ENTRY) == !is_kernel) {
            return symbols->names + symbol.st_name;
        }
    }
    return NULL;
}

static bool may_have_chosen_kernel(const Sanitizer_ResourceModuleData *data) {
    struct symbols symbols = symbols_of(data->pCubin, data->cubinSize);
    for (const char *kernel; (kernel = next_function(&symbols, true));) {
        if (choice_matches(kernel)) {
            return true;
        }
    }
    return !symbols.next;
}

void patching_patch(struct access *access, struct module *module) {
    struct context *context = module->context;
    if (module->is_patched || module->is_refused || module->is_gone) {
        return;
    }
    context->has_patches =
        context->has_patches ||
        access_check(access, access->sanitizer.AddPatches(patch_start, context->handle),
                     "loading gpuperf's device code for this GPU");
    bool ok = context->has_patches;
    for (size_t i = 0; ok && i < COUNT_OF(patches); i++) {
        ok = access_check(access,
                          access->sanitizer.PatchInstructions(patches[i].instructions,
                                                              module->handle, patches[i].function),
                          "choosing instructions to patch");
    }
    module->is_patched = ok && access_check(access, access->sanitizer.PatchModule(module->handle),
                                            "patching a module");
    module->is_refused = !module->is_patched;
}

void patching_map(struct access *access, struct module *module) {
    if (!module->is_patched || module->is_mapped || module->is_gone) {
        return;
    }
    module->is_mapped = true;
    struct symbols symbols = symbols_of(module->cubin, module->cubin_size);
    for (const char *name; (name = next_function(&symbols, false));) {
        struct gp_device_function_message function = {.module = module->number};
        if (!access->sanitizer.GetFunctionPcAndSize(module->handle, name, &function.address,
                                                    &function.size)) {
            courier_send(GP_OUTGOING(function, .text = name));
        }
    }
}

struct module *patching_add(struct access *access, const Sanitizer_ResourceModuleData *data) {
    struct context *context = resources_context(access, data->context);
    if (!may_have_chosen_kernel(data)) {
        return NULL;
    }
    struct module *module = context ? calloc(1, sizeof *module) : NULL;
    if (!module) {
        access_check(access, SANITIZER_ERROR_INVALID_CONTEXT, "following a module");
        return NULL;
    }
    *module = (struct module){
        .handle = data->module, .context = context, .context_handle = data->context};
    module->cubin = data->pCubin ? malloc(data->cubinSize) : NULL;
    if (module->cubin) {
        module->cubin_size = data->cubinSize;
        memcpy(module->cubin, data->pCubin, data->cubinSize);
    }
    pthread_mutex_lock(&access->module_lock);
    module->number = ++access->module_count;
    module->next = access->modules;
    access->modules = module;
    pthread_mutex_unlock(&access->module_lock);
    return module;
}

struct module *patching_find(struct access *access, CUmodule handle) {
    pthread_mutex_lock(&access->module_lock);
    struct module *module = access->modules;
    while (module && (module->handle != handle || module->is_gone)) {
        module = module->next;
    }
    pthread_mutex_unlock(&access->module_lock);
    return module;
}

void patching_forget(struct access *access, CUmodule handle, CUcontext context) {
    pthread_mutex_lock(&access->module_lock);
    for (struct module *module = access->modules; module; module = module->next) {
        if (module->handle == handle || module->context_handle == context) {
            module->is_gone = true;
        }
    }
    pthread_mutex_unlock(&access->module_lock);
}

// Other threads only add in front of it, so whoever has the turn may walk on from here.
static struct module *first_module(struct access *access) {
    pthread_mutex_lock(&access->module_lock);
    struct module *module = access->modules;
    pthread_mutex_unlock(&access->module_lock);
    return module;
}

void patching_patch_all(struct access *access) {
    for (struct module *module = first_module(access); module; module = module->next) {
        patching_patch(access, module);
        patching_map(access, module);
    }
}

// An executable graph holds its kernels' code as it was when the graph was made.
void patching_tidy(struct access *access, bool is_final) {
    for (struct module *module = first_module(access); is_final && module; module = module->next) {
        if (!module->is_gone &&
            (!module->is_patched ||
             (!access->has_graphs && !access->sanitizer.UnpatchModule(module->handle)))) {
            module->is_gone = true;
        }
    }
    pthread_mutex_lock(&access->module_lock);
    for (struct module **link = &access->modules; *link;) {
        struct module *module = *link;
        if (module->is_gone) {
            *link = module->next;
            free(module->cubin);
            free(module);
        } else {
            link = &module->next;
        }
    }
    pthread_mutex_unlock(&access->module_lock);
}

void patching_send_cubin(struct module *module) {
    if (module->cubin && !module->cubin_id) {
        module->cubin_id = XXH3_64bits(module->cubin, module->cubin_size);
        courier_send_cubin(module->cubin_id, module->cubin, module->cubin_size);
    }
}
