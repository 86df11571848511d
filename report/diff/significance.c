// Welch's t-test, on means or trimmed means.
#include "significance.h"

#include <math.h>

#include "gpuperf/memory.h"
#include "steps/statistics.h"

#define STRIPS 256
// Beyond this Student's distribution is as good as normal, and too narrow for the strips.
#define MOST_FREEDOM 200.0

struct gp_estimate gp_estimate_mean(double *values, size_t count, double trim) {
    gp_sort_reals(values, count);
    size_t cut = (size_t)(trim * (double)count);
    double kept = (double)(count - 2 * cut);
    double mean = 0;
    double clamped_mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += i >= cut && i < count - cut ? values[i] : 0;
        values[i] = fmin(fmax(values[i], values[cut]), values[count - 1 - cut]);
        clamped_mean += values[i];
    }
    clamped_mean /= (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - clamped_mean) * (values[i] - clamped_mean);
    }
    return (struct gp_estimate){
        .ns = mean / kept, .variance = squares / (kept * (kept - 1)), .freedom = kept - 1};
}

// With t = sqrt(freedom) tan(angle), the density is a power of the angle's cosine.
static double area_beyond(double angle, double freedom) {
    double width = (M_PI / 2 - angle) / STRIPS;
    double area = 0;
    for (int i = 0; i < STRIPS; i++) {
        area += pow(cos(angle + (i + 0.5) * width), freedom - 1) * width;
    }
    return area;
}

double gp_student_tail(double t, double freedom) {
    freedom = fmin(fmax(freedom, 1), MOST_FREEDOM);
    return area_beyond(atan(t / sqrt(freedom)), freedom) / (2 * area_beyond(0, freedom));
}

double gp_change_p_value(const struct gp_estimate *a, const struct gp_estimate *b) {
    double excess_ns = fabs(b->ns - a->ns) - fmin(a->drift_ns, b->drift_ns);
    double variance = a->variance + b->variance;
    if (excess_ns <= 0 || variance <= 0) {
        return excess_ns <= 0;
    }
    double freedom = variance * variance /
                     (a->variance * a->variance / fmax(a->freedom, 1) +
                      b->variance * b->variance / fmax(b->freedom, 1));
    return gp_student_tail(excess_ns / sqrt(variance), freedom);
}
