/* stripe_fit.c: the offset of each line of a page, from the steps between neighbouring lines.
 *
 * The lines' levels are the sum of stripes and noise, which are white, and of the scene, which is
 * smooth. With q = 2 - 2 cos(frequency), their spectrum is taken to be
 *
 *     white * (1 + k / (4 q) + k^2 / q^2).
 *
 * Their second differences e then have the covariance white * C, where C has five diagonals.
 * `white` and the scene's roughness k are chosen by maximum likelihood. The Wiener estimate of the
 * white part is the second difference of C^-1 e, and the stripes get the share of it that noise
 * does not explain. So a page without stripes stays as it is. */
#include "stripe_fit.h"

#include "base/report.h"
#include "base/util.h"
#include "noise/noise_order.h"

#include <math.h>
#include <string.h>

enum { FEWEST_STEPS = 16, MEDIAN_LINES = 9, LEAST_LOG_ROUGHNESS = -13, MOST_LOG_ROUGHNESS = 2 };

/* A row of C = L D L'. L's second diagonal is 1 / D, two rows up. */
struct factor {
    double inverse;  /* 1 / D */
    double below;    /* L's first diagonal */
    double residual; /* L^-1 e */
};

struct likelihood {
    double cost; /* twice the negative logarithm, but for a constant */
    double white;
};

/* `rows` has two zeroed entries before its first. */
static struct likelihood factorise(struct factor *rows, const double *e, int count, double k)
{
    const double diagonal = 6 + k / 2 + k * k, beside = -4 - k / 4;
    double squares = 0, determinant = 1, log_determinant = 0;
    for (int i = 0; i < count; i++) {
        const double coupling = beside - rows[i - 1].below;
        const double below = coupling * rows[i - 1].inverse, far = rows[i - 2].inverse;
        const double pivot = diagonal - below * coupling - far;
        const double residual = e[i] - below * rows[i - 1].residual - far * rows[i - 2].residual;
        rows[i] = (struct factor){ 1 / pivot, below, residual };
        squares += residual * residual * rows[i].inverse;
        determinant *= pivot;
        if (determinant > 1e200 || i == count - 1) {
            log_determinant += log(determinant);
            determinant = 1;
        }
    }
    return (struct likelihood){ log_determinant + count * log(squares), squares / count };
}

/* Adds up the steps, less their median, to the lines' levels; one that is unknown adds nothing.
 * Returns the deviation of the levels' white part, or NaN if too few steps are known. */
static double find_levels(double *levels, const float *steps, int lines)
{
    int known = 0;
    for (int i = 0; i < lines - 1; i++)
        if (isfinite(steps[i]))
            levels[known++] = steps[i];
    if (known < FEWEST_STEPS)
        return NAN;
    const double median = select_rank(levels, known, known / 2);
    for (int i = 0; i < known; i++)
        levels[i] = fabs(levels[i] - median);
    const double deviation = 1.4826 * M_SQRT1_2 * select_rank(levels, known, known / 2);
    levels[0] = 0;
    for (int i = 0; i < lines - 1; i++)
        levels[i + 1] = levels[i] + (isfinite(steps[i]) ? steps[i] - median : 0);
    return deviation;
}

/* The levels without the scene's edges and lines, which a linear filter would blur. An edge is a
 * jump of the running median, and a line a level far from that median. */
static void drop_edges(double *smooth, const double *levels, int lines, double limit)
{
    double jumps = 0, previous = 0;
    for (int i = 0; i < lines; i++) {
        double window[MEDIAN_LINES];
        memcpy(window, levels + MIN(MAX(i - MEDIAN_LINES / 2, 0), lines - MEDIAN_LINES),
               sizeof window);
        const double median = select_rank(window, MEDIAN_LINES, MEDIAN_LINES / 2);
        jumps += i > 0 && fabs(median - previous) > limit ? median - previous : 0;
        smooth[i] = (fabs(levels[i] - median) > limit ? median : levels[i]) - jumps;
        previous = median;
    }
}

/* `e` starts as the levels. */
static void fit(float *offsets, int lines, double *e, struct factor *rows, double noise,
                double unit)
{
    const int count = lines - 2;
    for (int i = 0; i < count; i++)
        e[i] += e[i + 2] - 2 * e[i + 1];
    double least_cost = INFINITY, best_k = 1;
    for (int power = LEAST_LOG_ROUGHNESS; power <= MOST_LOG_ROUGHNESS; power++) {
        const double k = ldexp(1, power), cost = factorise(rows, e, count, k).cost;
        best_k = cost < least_cost ? k : best_k;
        least_cost = fmin(cost, least_cost);
    }
    const double white = factorise(rows, e, count, best_k).white;
    const double scale = white > noise ? unit * (1 - noise / white) : 0;
    double next = 0, after_next = 0; /* of C^-1 e */
    for (int i = count - 1; i >= -2; i--) {
        const double z =
            (rows[i].residual - after_next) * rows[i].inverse - rows[i + 1].below * next;
        offsets[i + 2] = (float)(scale * (z - 2 * next + after_next));
        after_next = next;
        next = z;
    }
}

int bm3d_fit_stripes(float *offsets, int lines, const float *steps, const float *variances,
                     double unit, const char *name)
{
    double *levels = allocate(name, lines, 2 * sizeof *levels);
    struct factor *rows = levels ? allocate(name, lines + 2, sizeof *rows) : NULL;
    const double deviation = rows ? find_levels(levels, steps, lines) : NAN;
    if (rows && deviation > 0) {
        drop_edges(levels + lines, levels, lines, 4 * deviation);
        double noise = 0; /* of a line's level, which is half that of a step */
        for (int i = 0; i < lines - 1; i++)
            noise += isfinite(steps[i]) ? variances[i] / (2.0 * (lines - 1)) : 0;
        fit(offsets, lines, levels + lines, rows + 2, noise, unit);
    }
    const int status = rows ? 0 : -1;
    free(rows);
    free(levels);
    return status;
}
