// From what random samples held to bounds on what the whole run did.
#ifndef GPUPERF_REPORT_BOUNDS_H
#define GPUPERF_REPORT_BOUNDS_H

#include <stddef.h>

// Samples are dealt into at most this many clusters, which bounds memory.
#define GP_MOST_CLUSTERS 64
#define GP_ENOUGH_SAMPLES 20

struct gp_sampling_design {
    size_t sample_count;
    size_t cluster_count;
    double shares[GP_MOST_CLUSTERS]; // Of the sampled time. They sum to 1.
    double critical_t;
};

// Sets `critical_t` for 95%, once there are two clusters or more.
void gp_complete_design(struct gp_sampling_design *design);

struct gp_bounds {
    double estimate;
    double low; // Both are NAN with fewer than two clusters.
    double high;
};

// `amounts` holds what each cluster saw, already scaled up to the time that it stands for.
struct gp_bounds gp_bound(const struct gp_sampling_design *design, const double *amounts);

#endif
