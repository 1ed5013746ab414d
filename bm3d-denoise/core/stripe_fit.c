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
#include "noise/noise_order.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_LINES = 16, LEAST_LOG_ROUGHNESS = -13, MOST_LOG_ROUGHNESS = 2 };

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

/* Returns how many steps are known. Those that are not become 0, as does one that stands out from
 * the rest by four deviations: it is an edge of the scene. */
static int clean_steps(double *clean, const float *steps, int count)
{
    int known = 0;
    for (int i = 0; i < count; i++)
        if (isfinite(steps[i]))
            clean[known++] = steps[i];
    if (known < FEWEST_LINES)
        return known;
    const double median = select_rank(clean, known, known / 2);
    for (int i = 0; i < known; i++)
        clean[i] = fabs(clean[i] - median);
    const double limit = 4 * 1.4826 * select_rank(clean, known, known / 2);
    for (int i = 0; i < count; i++)
        clean[i] = fabs(steps[i] - median) <= limit ? steps[i] - median : 0;
    return known;
}

static void fit(float *offsets, int lines, double *e, struct factor *rows, double noise,
                double unit)
{
    const int count = lines - 2;
    for (int i = 0; i < count; i++)
        e[i] = e[i + 1] - e[i];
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
    double *clean = allocate(name, lines, sizeof *clean);
    struct factor *rows = clean ? allocate(name, lines + 2, sizeof *rows) : NULL;
    const int known = rows ? clean_steps(clean, steps, lines - 1) : 0;
    if (known >= FEWEST_LINES) {
        double noise = 0; /* of a line's level, which is half that of a step */
        for (int i = 0; i < lines - 1; i++)
            noise += isfinite(steps[i]) ? variances[i] / (2.0 * (lines - 1)) : 0;
        fit(offsets, lines, clean, rows + 2, noise, unit);
    }
    const int status = rows ? 0 : -1;
    free(rows);
    free(clean);
    return status;
}
