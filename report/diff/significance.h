// Tells a real change from noise.
//
// A run's own variance says nothing of what differs between runs: clocks, temperature, where memory
// lies. So a change counts only for what it exceeds an allowance for that drift by, and Welch's
// t-test is applied to the excess.
#ifndef GPUPERF_DIFF_SIGNIFICANCE_H
#define GPUPERF_DIFF_SIGNIFICANCE_H

#include <stddef.h>

// A time, as one run measured it.
struct gp_estimate {
    double ns;
    double variance; // Of `ns` itself, not of the values behind it.
    double freedom;  // The variance's degrees of freedom.
    double drift_ns;
    double calls;
};

// The mean of at least two values without the `trim` share at each end, with Yuen's variance. It
// reorders and overwrites them.
struct gp_estimate gp_estimate_mean(double *values, size_t count, double trim);

// The chance that noise and drift alone make two estimates differ so much in that direction.
double gp_change_p_value(const struct gp_estimate *a, const struct gp_estimate *b);

// The chance that Student's t exceeds `t`, which is not negative.
double gp_student_tail(double t, double freedom);

#endif
