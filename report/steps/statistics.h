// Statistics of step times that a few wild steps do not move. Each takes at least one value, and
// reorders the values.
#ifndef GPUPERF_STEPS_STATISTICS_H
#define GPUPERF_STEPS_STATISTICS_H

#include <stddef.h>

void gp_sort_reals(double *values, size_t count);

// The lower one, if there are two in the middle.
double gp_median(double *values, size_t count);

// What a value must exceed to stand out: the median, by a fifth of itself and by 3.5 standard
// deviations, as the median absolute deviation estimates them. It overwrites the values.
double gp_outlier_threshold(double *values, size_t count);

#endif
