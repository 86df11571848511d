// What changed between two traces.
#ifndef GPUPERF_DIFF_H
#define GPUPERF_DIFF_H

#include "gpuperf/listing.h"
#include "gpuperf/selection.h"

// A share that was not given.
#define GP_NO_SHARE (-1.0)

struct gp_diff_request {
    const char *sort;
    bool is_whole;     // Compare whole runs, even if both have steps.
    double drift;      // The share by which runs may differ by chance, in place of the usual ones.
    double fail_above; // The share beyond which a real slowdown is a regression.
};

// Finds the usage errors that need no trace.
bool gp_diff_check(const struct gp_diff_request *request, struct gp_error *error);

// Prints the comparison of selections[1] with selections[0]. Then fails if `fail_above` is given,
// and there is a regression or nothing to compare.
bool gp_print_diff(const struct gp_selection *const selections[2],
                   const struct gp_diff_request *request, const struct gp_listing *listing,
                   struct gp_error *error);

#endif
