// Opens each file once, and looks addresses up in its symbol tables.
#include "symbols.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "gpuperf/map.h"
#include "gpuperf/text.h"

struct symbol_file {
    Dwfl *session;
    Dwfl_Module *module; // NULL if the file cannot be read.
};

struct gp_symbols {
    struct gp_interner paths;
    GP_ARRAY(struct symbol_file) files;
};

struct gp_symbols *gp_symbols_create(void) {
    return gp_allocate(1, sizeof(struct gp_symbols));
}

void gp_symbols_free(struct gp_symbols *symbols) {
    for (size_t i = 0; i < symbols->files.count; i++) {
        dwfl_end(symbols->files.items[i].session);
    }
    gp_interner_free(&symbols->paths);
    free(symbols->files.items);
    free(symbols);
}

static struct symbol_file open_file(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct symbol_file file = {0};
    struct stat status;
    // The target names the path, and opening a pipe would block.
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        file.session = dwfl_begin(&callbacks);
        file.module = dwfl_report_elf(file.session, path, path, -1, 0, true);
        dwfl_report_end(file.session, NULL, NULL);
    }
    return file;
}

char *gp_symbols_function(struct gp_symbols *symbols, const char *path, uint64_t address) {
    size_t number = gp_intern(&symbols->paths, path, strlen(path));
    if (number == symbols->files.count) {
        GP_PUSH(symbols->files, open_file(path));
    }
    Dwfl_Module *module = symbols->files.items[number].module;
    const char *name = module ? dwfl_module_addrname(module, address) : NULL;
    return name ? gp_demangle(name) : gp_format("%s+0x%" PRIx64, basename(path), address);
}
