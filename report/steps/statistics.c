// The median, and the threshold for outliers.
#include "statistics.h"

#include <math.h>

#include "gpuperf/memory.h"

// The standard deviation of a normal distribution, in median absolute deviations.
#define DEVIATIONS_PER_SIGMA 1.4826

static int compare_reals(const void *left, const void *right) {
    return GP_COMPARE(*(const double *)left, *(const double *)right);
}

void gp_sort_reals(double *values, size_t count) {
    gp_sort(values, count, sizeof *values, compare_reals);
}

double gp_median(double *values, size_t count) {
    gp_sort_reals(values, count);
    return values[(count - 1) / 2];
}

double gp_outlier_threshold(double *values, size_t count) {
    double median = gp_median(values, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = fabs(values[i] - median);
    }
    return median + fmax(median / 5, 3.5 * DEVIATIONS_PER_SIGMA * gp_median(values, count));
}
