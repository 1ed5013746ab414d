/* bm3d_reference_stabilise.c: variance stabilisation and its exact unbiased inverse, from their
 * definitions and in the file's own units.
 *
 * A pixel of mean m is offset + gain * Poisson((m - offset) / gain) + Gaussian read noise. */
#include "bm3d_reference.h"

/* Anscombe adds 3/8 of an electron to the count. */
static double deviation(const struct channel_noise *noise, double value)
{
    return sqrt(noise_variance(noise, value) + 3.0 / 8 * noise->gain * noise->gain);
}

/* The integral of 1 / deviation, from the offset. */
double bm3d_reference_stabilise(const struct channel_noise *noise, double value)
{
    const double dark = deviation(noise, noise->offset);
    if (noise->gain == 0 || value < noise->offset)
        return (value - noise->offset) / dark;
    return 2 / noise->gain * (deviation(noise, value) - dark);
}

/* The mean of the stabilised pixel, summed over counts and read noise to six deviations. */
static double expected(const struct channel_noise *noise, double mean)
{
    enum { STEPS_PER_SIGMA = 8 };
    const double electrons = (mean - noise->offset) / noise->gain, reach = 6 * sqrt(electrons) + 6;
    double sum = 0, total = 0;
    for (int count = (int)fmax(electrons - reach, 0); count <= electrons + reach; count++) {
        const double poisson =
            exp((count ? count * log(electrons) : 0) - electrons - lgamma(count + 1));
        for (int i = -6 * STEPS_PER_SIGMA; i <= 6 * STEPS_PER_SIGMA; i++) {
            const double t = (double)i / STEPS_PER_SIGMA, weight = poisson * exp(-t * t / 2);
            const double value =
                noise->offset + noise->gain * count + t * sqrt(noise->read_variance);
            sum += weight * bm3d_reference_stabilise(noise, value);
            total += weight;
        }
    }
    return sum / total;
}

/* Solves expected(mean) = z by Newton's method, with 1 / deviation for the slope. No mean lies
 * under the offset, so for z < 0 the inverse goes on as a straight line. */
double bm3d_reference_unbiased_inverse(const struct channel_noise *noise, double z)
{
    double mean = noise->offset;
    if (noise->gain == 0)
        return mean + z * deviation(noise, mean);
    for (int i = 0; i < 16; i++)
        mean = fmax(mean + (fmax(z, 0) - expected(noise, mean)) * deviation(noise, mean),
                    noise->offset);
    return mean + fmin(z, 0) * deviation(noise, noise->offset);
}

/* The rows are orthogonal, so once they are normalised the inverse is the transpose. */
void bm3d_reference_opponent(double values[3], bool inverts)
{
    static const double rows[3][3] = { { 1, 1, 1 }, { 1, 0, -1 }, { 1, -2, 1 } };
    double result[3] = { 0 };
    for (int i = 0; i < 3; i++) {
        const double norm = hypot(hypot(rows[i][0], rows[i][1]), rows[i][2]);
        for (int j = 0; j < 3; j++)
            result[inverts ? j : i] += rows[i][j] / norm * values[inverts ? i : j];
    }
    for (int i = 0; i < 3; i++)
        values[i] = result[i];
}
