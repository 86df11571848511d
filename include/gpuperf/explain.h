// Accounts for each GPU's time, and ranks what to fix.
#ifndef GPUPERF_EXPLAIN_H
#define GPUPERF_EXPLAIN_H

#include "gpuperf/listing.h"
#include "gpuperf/selection.h"

// Fails with a usage error if the selection filters by anything but where the work ran.
bool gp_print_explanation(const struct gp_selection *selection, const struct gp_listing *listing,
                          struct gp_error *error);

// Names each kind of finding, for --help.
void gp_visit_rules(void (*visit)(FILE *stream, const char *cause, const char *title),
                    FILE *stream);

#endif
