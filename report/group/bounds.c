// Work comes in bursts, so a sum of samples is skewed: a run whose samples missed a burst shows
// both too little work and too little spread. The bounds are therefore those of a gamma
// distribution, as Fay and Feuer's are for weighted counts, and allow for one sample more that is
// as unusual as any seen. The margins are set so that they hold 95% of the time from
// GP_ENOUGH_SAMPLES on, for work that is steady, bursty, heavy-tailed, paused or phased.
#include "bounds.h"

#include <math.h>
#include <stdbool.h>

#include "diff/significance.h"

#define TAIL 0.025

void gp_complete_design(struct gp_sampling_design *design) {
    double low = 0;
    double high = 20;
    while (design->cluster_count > 1 && high - low > 1e-6) {
        double middle = (low + high) / 2;
        bool is_beyond = gp_student_tail(middle, (double)design->cluster_count - 1) < TAIL;
        *(is_beyond ? &high : &low) = middle;
    }
    design->critical_t = high;
}

// Wilson and Hilferty's approximation.
static double gamma_quantile(double mean, double variance, double deviations) {
    double spread = mean > 0 ? sqrt(variance) / (3 * mean) : 0;
    return mean * pow(fmax(0, 1 - spread * spread + deviations * spread), 3);
}

struct gp_bounds gp_bound(const struct gp_sampling_design *design, const double *amounts) {
    double count = (double)design->cluster_count;
    double total = 0;
    for (size_t i = 0; i < design->cluster_count; i++) {
        total += amounts[i];
    }
    if (design->cluster_count < 2) {
        return (struct gp_bounds){total, NAN, NAN};
    }
    // However alike the samples are, up to 3 / n of the run may be nothing like them.
    double usual = total / (double)design->sample_count;
    double surprise = usual;
    double variance = 0;
    for (size_t i = 0; i < design->cluster_count; i++) {
        double residual = amounts[i] - total * design->shares[i];
        variance += residual * residual * count / (count - 1);
        surprise = fmax(surprise, residual);
    }
    return (struct gp_bounds){
        total,
        gamma_quantile(total, variance + 3 * usual * usual, -design->critical_t),
        gamma_quantile(total + surprise, variance + 2 * surprise * surprise, design->critical_t),
    };
}
