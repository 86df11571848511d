// Theoretical occupancy: how many of a multiprocessor's warps a launch shape can keep resident.
#ifndef GPUPERF_REPORT_OCCUPANCY_H
#define GPUPERF_REPORT_OCCUPANCY_H

#include "gpuperf/schema.h"

#define GP_FULL_OCCUPANCY 1000000

// Blocks resident at once on one multiprocessor, with all of its shared memory on offer. GP_NULL
// if the shape or the device is not known well enough.
int64_t gp_resident_blocks(const struct gp_device_row *device, const struct gp_shape_row *shape);
// As a share of GP_FULL_OCCUPANCY, or GP_NULL.
int64_t gp_occupancy(const struct gp_device_row *device, const struct gp_shape_row *shape);

#endif
