// Pairs the collectives of two ranks, and draws a line through the differences of their ends.
#include "fit.h"

#include <math.h>

#include "gpuperf/clock.h"
#include "steps/statistics.h"

#define FEWEST_PAIRS 8
#define PROBE_PAIRS 256
#define FARTHEST_SHIFT 256 // In collectives, from where the wall clocks point.
#define CLEAR_LEAD 3       // How much better than any other a shift must fit.
#define MOST_SCATTER_NS (250.0 * GP_MICROSECOND)
#define MOST_DRIFT 1e-3 // Twice what NTP can correct.
#define OUTLIER_SCATTERS 6
#define CONFIDENCE 3 // In standard errors.

struct point {
    double time_ns; // Since the pivot.
    double lag_ns;  // How far the own clock is behind the other.
};

typedef GP_ARRAY(struct point) point_list;

struct line {
    double offset_ns;
    double drift;
};

static double residual(struct line line, struct point point) {
    return point.lag_ns - line.offset_ns - line.drift * point.time_ns;
}

static struct point centre_of(const point_list *points) {
    struct point sum = {0};
    for (size_t i = 0; i < points->count; i++) {
        sum.time_ns += points->items[i].time_ns;
        sum.lag_ns += points->items[i].lag_ns;
    }
    return (struct point){sum.time_ns / (double)points->count, sum.lag_ns / (double)points->count};
}

// Also gives the sum of the squares of the times about their mean.
static struct line least_squares(const point_list *points, double *squares) {
    struct point centre = centre_of(points);
    double products = 0;
    *squares = 0;
    for (size_t i = 0; i < points->count; i++) {
        double time_ns = points->items[i].time_ns - centre.time_ns;
        *squares += time_ns * time_ns;
        products += time_ns * (points->items[i].lag_ns - centre.lag_ns);
    }
    double drift = *squares > 0 ? products / *squares : 0;
    return (struct line){centre.lag_ns - drift * centre.time_ns, drift};
}

static bool add_pair(point_list *points, const struct gp_attendance *own,
                     const struct gp_attendance *other, int64_t pivot_ns) {
    bool is_alike = own->operation == other->operation &&
                    (own->bytes == other->bytes || own->operation != GP_ALL_REDUCE);
    if (is_alike) {
        GP_PUSH(*points, (struct point){(double)(own->end_ns - pivot_ns),
                                        (double)(other->end_ns - own->end_ns)});
    }
    return is_alike;
}

static void pair_by_sequence(point_list *points, struct gp_lane own, struct gp_lane other,
                             int64_t pivot_ns) {
    for (size_t i = 0, j = 0; i < own.count && j < other.count;) {
        int64_t a = own.items[i].sequence;
        int64_t b = other.items[j].sequence;
        if (a == b && a != GP_NULL) {
            add_pair(points, &own.items[i], &other.items[j], pivot_ns);
        }
        i += a <= b;
        j += b <= a;
    }
}

// Pairs each own[i] with other[i + shift]. Returns whether all the pairs were alike.
static bool pair_by_shift(point_list *points, struct gp_lane own, struct gp_lane other,
                          int64_t shift, int64_t pivot_ns) {
    bool are_alike = true;
    points->count = 0;
    int64_t end = GP_MIN((int64_t)own.count, (int64_t)other.count - shift);
    for (int64_t i = GP_MAX(-shift, 0); i < end; i++) {
        are_alike &= add_pair(points, &own.items[i], &other.items[i + shift], pivot_ns);
    }
    return are_alike;
}

// A wrong shift pairs different steps, whose jitter then shows in the differences.
static double misfit(point_list *points, struct gp_lane probe, struct gp_lane other,
                     int64_t shift) {
    if (!pair_by_shift(points, probe, other, shift, probe.items[0].end_ns) ||
        points->count < GP_MAX(FEWEST_PAIRS, probe.count / 2)) {
        return INFINITY;
    }
    struct line line = least_squares(points, &(double){0});
    double sum = 0;
    for (size_t i = 0; i < points->count; i++) {
        sum += fabs(residual(line, points->items[i]));
    }
    return 1 + sum / (double)points->count;
}

static void pair_by_rhythm(point_list *points, struct gp_lane own, struct gp_lane other,
                           int64_t pivot_ns) {
    struct gp_lane probe = {.count = GP_MIN(own.count, PROBE_PAIRS)};
    size_t skipped = (own.count - probe.count) / 2;
    probe.items = own.items + skipped;
    int64_t nearest = 0;
    while (nearest < (int64_t)other.count && other.items[nearest].end_ns < probe.items[0].end_ns) {
        nearest++;
    }
    double best = INFINITY;
    double second = INFINITY;
    int64_t best_shift = 0;
    for (int64_t shift = nearest - FARTHEST_SHIFT; shift <= nearest + FARTHEST_SHIFT; shift++) {
        double score = misfit(points, probe, other, shift);
        second = fmin(second, fmax(best, score));
        best_shift = score < best ? shift : best_shift;
        best = fmin(best, score);
    }
    points->count = 0;
    if (CLEAR_LEAD * best < second) {
        pair_by_shift(points, own, other, best_shift - (int64_t)skipped, pivot_ns);
    }
}

static double median_distance(const point_list *points, struct line line, double *scratch) {
    for (size_t i = 0; i < points->count; i++) {
        scratch[i] = fabs(residual(line, points->items[i]));
    }
    return gp_median(scratch, points->count);
}

// A line of medians, which the ends that came late do not pull at.
static struct line resistant_line(const point_list *points, double *scratch) {
    size_t stride = points->count / 2;
    for (size_t i = 0; i < stride; i++) {
        struct point a = points->items[i];
        struct point b = points->items[i + stride];
        scratch[i] = (b.lag_ns - a.lag_ns) / fmax(b.time_ns - a.time_ns, 1);
    }
    struct line line = {0, gp_median(scratch, stride)};
    for (size_t i = 0; i < points->count; i++) {
        scratch[i] = residual(line, points->items[i]);
    }
    line.offset_ns = gp_median(scratch, points->count);
    return line;
}

static void drop_outliers(point_list *points, double *scratch) {
    struct line line = resistant_line(points, scratch);
    double limit_ns = 1 + OUTLIER_SCATTERS * median_distance(points, line, scratch);
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++) {
        points->items[kept] = points->items[i];
        kept += fabs(residual(line, points->items[i])) <= limit_ns;
    }
    points->count = kept;
}

// The uncertainty is the usual distance of an end from the line, since a rank may always end that
// much early or late, and the doubt in the line itself at the end of the points.
static struct gp_correction fit_line(point_list *points, int64_t pivot_ns, double *scratch) {
    drop_outliers(points, scratch);
    double squares;
    struct line line = least_squares(points, &squares);
    double deviation_ns = 1.5 * median_distance(points, line, scratch);
    if (fabs(line.drift) * sqrt(squares) <= CONFIDENCE * deviation_ns) {
        line = (struct line){centre_of(points).lag_ns, 0};
    }
    double scatter_ns = median_distance(points, line, scratch);
    if (scatter_ns > MOST_SCATTER_NS || fabs(line.drift) > MOST_DRIFT ||
        fabs(line.offset_ns) >= (double)GP_DURATION_LIMIT) {
        return (struct gp_correction){0};
    }
    double doubt_ns = 2 * CONFIDENCE * deviation_ns / sqrt((double)points->count);
    return (struct gp_correction){llround(line.offset_ns), pivot_ns, line.drift,
                                  llround(ceil(scatter_ns + doubt_ns)), (int64_t)points->count};
}

struct gp_correction gp_fit_clock(struct gp_lane own, struct gp_lane other, int64_t pivot_ns) {
    point_list points = {0};
    pair_by_sequence(&points, own, other, pivot_ns);
    if (points.count < GP_MAX(FEWEST_PAIRS, GP_MIN(own.count, other.count) / 2)) {
        pair_by_rhythm(&points, own, other, pivot_ns);
    }
    struct gp_correction correction = {0};
    if (points.count >= FEWEST_PAIRS) {
        double *scratch = gp_allocate(points.count, sizeof *scratch);
        correction = fit_line(&points, pivot_ns, scratch);
        free(scratch);
    }
    free(points.items);
    return correction;
}
