// Unpacks the embedded libunwind and sitecustomize.
#include "extras.h"

#include "../transport.h"

GP_EMBED(unwinder, GP_UNWINDER_FILE);
// A zip file, since Python imports from one and a folder would have to be cleared away.
GP_EMBED(python_site, GP_PYTHON_SITE_FILE);

bool gp_extras_unpack(struct gp_extras *extras, const struct gp_record_options *options,
                      struct gp_error *error) {
    return (!options->stacks || gp_image_unpack(&extras->unwinder, "gpuperf-unwinder",
                                                unwinder_start, unwinder_end, error)) &&
           (!options->pytorch || gp_image_unpack(&extras->python_site, "gpuperf-python-site",
                                                 python_site_start, python_site_end, error));
}

void gp_extras_export(const struct gp_extras *extras) {
    if (extras->unwinder.fd >= 0) {
        setenv(GP_UNWINDER_VARIABLE, extras->unwinder.path, true);
    }
    if (extras->python_site.fd >= 0) {
        const char *rest = getenv("PYTHONPATH");
        char *path = gp_format("%s%s%s", extras->python_site.path, rest && *rest ? ":" : "",
                               rest ? rest : "");
        setenv("PYTHONPATH", path, true);
        free(path);
    }
}

void gp_extras_close(struct gp_extras *extras) {
    gp_image_close(&extras->unwinder);
    gp_image_close(&extras->python_site);
}
