// The `status` verb.
#ifndef GPUPERF_RECORD_CONTROL_STATUS_H
#define GPUPERF_RECORD_CONTROL_STATUS_H

#include "server.h"

// `context` is the recording's struct gp_targets.
enum gp_outcome gp_serve_status(void *context, struct gp_request *request);

#endif
