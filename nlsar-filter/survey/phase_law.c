/* phase_law.c: moments of the complex Wishart law of two channels with unit intensities.
 *
 * With L looks and the coherence g, a pixel has the intensities I1 and I2, the sample coherence c
 * and the phase error e. Expanding the density's exp(2 g sqrt(I1 I2) c cos(e) / (1 - g^2)) gives
 *
 *   E[(L I1)^p (L I2)^r c^q cos(m e)] = (1 - g^2)^(L + p + r) sum over k, with n = 2k + m, of
 *       g^n G(L + p + n/2) G(L + r + n/2) G(1 + (n + q)/2) / (k! (k + m)! G(L) G(L + (n + q)/2)),
 *
 * where G is the gamma function. */
#include "phase_law.h"

#include <math.h>

#define NEGLIGIBLE 1e-9
#define RESCALING 1e100

static double log_gamma(double value)
{
    return lgamma_r(value, &(int){ 0 });
}

static double moment(double p, double r, double q, int m, double g, double looks)
{
    const double a = looks + p + m / 2.0, d = looks + r + m / 2.0, b = 1 + (m + q) / 2,
                 c = looks + (m + q) / 2;
    double logarithm = (looks + p + r) * log(1 - g * g) + m * log(g) - log_gamma(m + 1) +
                       log_gamma(a) + log_gamma(d) + log_gamma(b) - log_gamma(looks) -
                       log_gamma(c) - (p + r) * log(looks);
    double term = 1, sum = 0;
    for (int k = 0; term > NEGLIGIBLE * sum; k++) {
        sum += term;
        term *= g * g * (a + k) * (d + k) * (b + k) / ((k + 1.0) * (k + m + 1) * (c + k));
        if (sum > RESCALING) {
            sum /= RESCALING;
            term /= RESCALING;
            logarithm += log(RESCALING);
        }
    }
    return exp(logarithm + log(sum));
}

double nlsar_mean_cosine(int harmonic, double coherence, double looks)
{
    return coherence > 0 && coherence < 1 ? moment(0, 0, 0, harmonic, coherence, looks) : coherence;
}

double nlsar_mean_ratio(enum form form, double coherence, double looks)
{
    const double g = fmin(fmax(coherence, 0.001), 0.99);
    if (form < FORM_COVARIANCE)
        return pow(moment(0.25, -0.25, 0, 0, g, looks), 2);
    return moment(0.25, 0.25, 0.5, 0, g, looks) * moment(-0.25, -0.25, -0.5, 0, g, looks);
}

double nlsar_mean_length(enum form form, double coherence, double looks)
{
    if (form == FORM_PHASE || coherence <= 0 || coherence >= 1)
        return nlsar_mean_cosine(1, coherence, looks);
    return form == FORM_INTERFEROGRAM ? moment(0.25, 0.25, 0.5, 1, coherence, looks) /
                                            moment(0.25, 0.25, 0.5, 0, coherence, looks)
                                      : moment(0.5, 0.5, 0, 1, coherence, looks);
}
