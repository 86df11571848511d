// Opens each file once, and sorts its functions by address: libdwfl would scan them all for each
// lookup, and a framework's library has half a million.
#include "symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "../messages.h"
#include "debug_info.h"
#include "gpuperf/map.h"
#include "gpuperf/text.h"

struct symbol_file {
    Dwfl *session;
    Dwfl_Module *module; // NULL if the file cannot be read.
    gp_spans functions;  // Their values point to their names.
    struct gp_debug_info debug_info;
    bool has_read_debug_info;
};

struct gp_symbols {
    struct gp_interner keys;
    GP_ARRAY(struct symbol_file) files;
};

struct gp_symbols *gp_symbols_create(void) {
    return gp_allocate(1, sizeof(struct gp_symbols));
}

void gp_symbols_free(struct gp_symbols *symbols) {
    if (!symbols) {
        return;
    }
    for (size_t i = 0; i < symbols->files.count; i++) {
        gp_debug_info_close(&symbols->files.items[i].debug_info);
        free(symbols->files.items[i].functions.items);
        dwfl_end(symbols->files.items[i].session);
    }
    gp_interner_free(&symbols->keys);
    free(symbols->files.items);
    free(symbols);
}

static bool has_build_id(Dwfl_Module *module, const char *expected) {
    const unsigned char *bytes;
    GElf_Addr address;
    int size = dwfl_module_build_id(module, &bytes, &address);
    char digits[GP_BUILD_ID_DIGITS + 1] = "";
    for (int i = 0; i < size && i < GP_BUILD_ID_DIGITS / 2; i++) {
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    }
    return !*expected || strcmp(digits, expected) == 0;
}

static void index_functions(struct symbol_file *file) {
    int count = dwfl_module_getsymtab(file->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            GP_PUSH(file->functions,
                    (struct gp_span){start, start + symbol.st_size, (uintptr_t)name});
        }
    }
    gp_spans_sort(&file->functions);
}

static struct symbol_file open_file(const char *path, const char *build_id) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = gp_find_debug_file};
    struct symbol_file file = {0};
    struct stat status;
    // The target names the path, and opening a pipe would block.
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        file.session = dwfl_begin(&callbacks);
        Dwfl_Module *module = dwfl_report_elf(file.session, path, path, -1, 0, true);
        dwfl_report_end(file.session, NULL, NULL);
        file.module = module && has_build_id(module, build_id) ? module : NULL;
    }
    if (file.module) {
        index_functions(&file);
    }
    return file;
}

static struct symbol_file *file_of(struct gp_symbols *symbols, const char *path,
                                   const char *build_id) {
    char *key = gp_format("%s %s", build_id, path);
    size_t number = gp_intern(&symbols->keys, key, strlen(key));
    free(key);
    if (number == symbols->files.count) {
        GP_PUSH(symbols->files, open_file(path, build_id));
    }
    return &symbols->files.items[number];
}

static const char *symbol_at(const struct symbol_file *file, uint64_t address) {
    const struct gp_span *span = gp_spans_find(&file->functions, address);
    return span ? (const char *)span->value : NULL;
}

// Compilers name the pieces and copies of a function f.cold, f.isra.0 and so on.
static char *readable(const char *symbol) {
    char *whole =
        gp_format("%.*s", (int)strcspn(symbol + (*symbol == '.'), ".@") + (*symbol == '.'), symbol);
    char *name = gp_demangle(whole);
    free(whole);
    return name;
}

char *gp_symbols_function(struct gp_symbols *symbols, const char *path, uint64_t address) {
    const char *symbol = symbol_at(file_of(symbols, path, ""), address);
    return symbol ? readable(symbol) : gp_format("%s+0x%" PRIx64, basename(path), address);
}

gp_source_frames gp_symbols_frames(struct gp_symbols *symbols, const char *path,
                                   const char *build_id, uint64_t address) {
    struct symbol_file *file = file_of(symbols, path, build_id);
    if (file->module && !file->has_read_debug_info) {
        file->has_read_debug_info = true;
        gp_debug_info_open(&file->debug_info, file->module);
    }
    gp_source_frames frames = {0};
    gp_debug_info_frames(&file->debug_info, address, &frames);
    for (size_t i = 0; i < frames.count; i++) {
        // DWARF names a function that is local to its file without its namespace or parameters.
        char *given = frames.items[i].function;
        const char *symbol = frames.items[i].is_inlined ? NULL : symbol_at(file, address);
        if (symbol || given) {
            frames.items[i].function = symbol ? readable(symbol) : gp_demangle(given);
        }
        free(given);
    }
    return frames;
}

void gp_source_frames_free(gp_source_frames *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->items[i].function);
        free(frames->items[i].file);
    }
    free(frames->items);
}
