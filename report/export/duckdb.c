// Finds DuckDB: where the user says, where the loader looks, in the active conda environment, or
// inside Python's duckdb package, which carries the whole C API.
#include "export/duckdb.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "gpuperf/export.h"
#include "gpuperf/memory.h"

#define LIBRARY "libduckdb.so"

// Prints the paths of libpython and of the package's extension module, which it does not import.
#define ASK_PYTHON                                                               \
    "python3 -c 'import sys; sys.path = [path for path in sys.path if path]\n"   \
    "import importlib.util, sysconfig\n"                                         \
    "print(*sysconfig.get_config_vars(\"LIBDIR\", \"INSTSONAME\"), sep=\"/\")\n" \
    "print(importlib.util.find_spec(\"_duckdb\").origin)' </dev/null 2>/dev/null"

static void *open_in_conda(void) {
    const char *prefix = getenv("CONDA_PREFIX");
    if (!prefix || !*prefix) {
        return NULL;
    }
    char *path = gp_format("%s/lib/" LIBRARY, prefix);
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    return library;
}

static bool read_line(FILE *stream, char *line, int size) {
    if (!fgets(line, size, stream)) {
        return false;
    }
    line[strcspn(line, "\n")] = '\0';
    return true;
}

// The module refers to libpython's symbols, but no interpreter is started.
static void *open_in_python(void) {
    FILE *python = popen(ASK_PYTHON, "r");
    if (!python) {
        return NULL;
    }
    char libpython[4096];
    char module[4096];
    bool is_found =
        read_line(python, libpython, sizeof libpython) && read_line(python, module, sizeof module);
    pclose(python);
    if (!is_found) {
        return NULL;
    }
    // A Python that is linked statically names its archive, and the shared library lies beside it.
    char *extension = strrchr(libpython, '.');
    char *shared = extension && strcmp(extension, ".a") == 0
                       ? gp_format("%.*s.so", (int)(extension - libpython), libpython)
                       : gp_format("%s", libpython);
    bool has_libpython = dlopen(shared, RTLD_NOW | RTLD_GLOBAL);
    free(shared);
    return has_libpython ? dlopen(module, RTLD_NOW) : NULL;
}

static void *open_library(struct gp_error *error) {
    const char *chosen = getenv("GPUPERF_DUCKDB");
    if (chosen && *chosen) {
        void *library = dlopen(chosen, RTLD_NOW);
        if (!library) {
            gp_error_set(error, false, "cannot load the library in GPUPERF_DUCKDB: %s", dlerror());
        }
        return library;
    }
    void *library = dlopen(LIBRARY, RTLD_NOW);
    library = library ? library : open_in_conda();
    library = library ? library : open_in_python();
    if (!library) {
        gp_error_set(error, false,
                     "--parquet needs DuckDB, which was not found. Install it with 'pip install "
                     "duckdb' (for a python3 that has its shared libpython) or 'conda install -c "
                     "conda-forge libduckdb', or set GPUPERF_DUCKDB to the path of " LIBRARY);
    }
    return library;
}

bool gp_duckdb_load(struct gp_duckdb *duckdb, struct gp_error *error) {
#define SYMBOL(result, name, ...) {"duckdb_" #name, offsetof(struct gp_duckdb, name)},
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {GP_DUCKDB_FUNCTIONS(SYMBOL)};

    void *library = open_library(error);
    for (size_t i = 0; library && i < GP_COUNT_OF(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) {
            return gp_fail(error, "the DuckDB library lacks %s; install version 1.0 or later",
                           symbols[i].name);
        }
        memcpy((char *)duckdb + symbols[i].offset, &address, sizeof address);
    }
    return library;
}

bool gp_can_export_parquet(struct gp_error *error) {
    struct gp_duckdb duckdb;
    return gp_duckdb_load(&duckdb, error);
}
