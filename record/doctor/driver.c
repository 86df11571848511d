// Loads the CUDA driver, and puts its errors into words.
#include "driver.h"

#include <dlfcn.h>

#define STRING(name) #name
#define FIND(name) driver->name = find(library, STRING(name), &missing);

static void *find(void *library, const char *name, const char **missing) {
    void *function = dlsym(library, name);
    if (!function) {
        *missing = name;
    }
    return function;
}

bool gp_driver_load(struct gp_driver *driver, struct gp_error *error) {
    *driver = (struct gp_driver){.error = error};
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        return gp_fail(error, "%s", dlerror());
    }
    const char *missing = NULL;
    GP_DRIVER_CALLS(FIND)
    return missing ? gp_fail(error, "libcuda.so.1 lacks %s", missing) : true;
}

bool gp_driver_check(struct gp_driver *driver, const char *call, CUresult result) {
    driver->result = result;
    if (result == CUDA_SUCCESS) {
        return true;
    }
    const char *name = NULL;
    driver->cuGetErrorName(result, &name);
    return gp_fail(driver->error, "%s failed with %s (%d)", call, name ? name : "an error", result);
}
