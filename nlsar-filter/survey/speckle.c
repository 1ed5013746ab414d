/* speckle.c: pure speckle with given looks and correlation.
 *
 * One look is a circular Gaussian field under a Gaussian blur, so that the intensity's correlation
 * at lag k is about that at lag 1 to the power k^2. */
#include "speckle.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Of the first and last channel. Dissimilarities shrink a little as it grows, and real scenes hold
 * every value. */
#define COHERENCE 0.7f

enum {
    MOST_DRAWN_LOOKS = 8, /* beyond these, speckle is near enough Gaussian to be scaled down */
    LONGEST_HALF = 6,
    RADII = 4096,
    ANGLES = 256,
    STRIDE = 8, /* rows are a multiple of this, so that the compiler can use vectors */
};

struct blur {
    int half_side;
    float taps[2 * LONGEST_HALF + 1]; /* of unit energy */
};

struct generator {
    uint64_t state;
    float radii[RADII], cosines[ANGLES];
    struct blur blurs[2];
    int side, padded_side;
    float *white[2], *smeared;
};

double nlsar_speckle_area(const struct nlsar_speckle *speckle, const int spacing[2])
{
    double area = 1;
    for (int axis = 0; axis < 2; axis++) {
        double length = 1;
        for (int lag = spacing[axis]; lag <= 2 * LONGEST_HALF; lag += spacing[axis])
            length += 2 * pow(speckle->correlation[axis], lag * lag);
        area *= length;
    }
    return area;
}

/* The inverse of the trigamma function, within 2% from one look on. */
double nlsar_looks_of_log_variance(double variance)
{
    return 0.5 + 1 / (variance * (1 + variance * variance / (12 + variance * variance / 4)));
}

/* B(n, L) / n, from the logarithm's expansion in Laguerre polynomials. The rest is taken to fall as
 * n^-(L + 1). */
double nlsar_log_weights(double weights[LOG_ORDERS], double looks)
{
    double beta = 1 / looks;
    for (int n = 1; n <= LOG_ORDERS; n++) {
        weights[n - 1] = beta / n;
        beta *= n / (n + looks);
    }
    return weights[LOG_ORDERS - 1] * (LOG_ORDERS - 0.5) / looks;
}

/* Taps q^(k^2), with q found by bisection. Amplitudes correlate as the root of intensities. */
static struct blur blur_for(double correlation)
{
    struct blur blur = { 0, { 1 } };
    double low = 0, high = 1;
    for (int round = 0; round < 20 && correlation > 0; round++) {
        const double q = (low + high) / 2;
        double energy = 0, overlap = 0;
        blur.half_side = (int)fmax(fmin(sqrt(log(0.02) / log(q)), LONGEST_HALF), 1);
        for (int k = -blur.half_side; k <= blur.half_side; k++) {
            energy += pow(q, 2 * k * k);
            overlap += k < blur.half_side ? pow(q, k * k + (k + 1) * (k + 1)) : 0;
        }
        for (int k = -blur.half_side; k <= blur.half_side; k++)
            blur.taps[blur.half_side + k] = (float)(pow(q, k * k) / sqrt(energy));
        *(overlap / energy < sqrt(correlation) ? &low : &high) = q;
    }
    return blur;
}

/* to = kept * to + factor * from, for a multiple of STRIDE values. */
static void mix(float *restrict to, float kept, const float *restrict from, float factor, int count)
{
    for (int start = 0; start < count; start += STRIDE, to += STRIDE, from += STRIDE)
        for (int i = 0; i < STRIDE; i++)
            to[i] = kept * to[i] + factor * from[i];
}

static void add_product(float *restrict to, const float *a, const float *b, float factor, int count)
{
    for (int start = 0; start < count; start += STRIDE, to += STRIDE, a += STRIDE, b += STRIDE)
        for (int i = 0; i < STRIDE; i++)
            to[i] += factor * a[i] * b[i];
}

/* Box and Muller's method from tables, driven by Knuth's 64-bit congruential generator. */
static void draw_field(struct generator *g, float *parts[2])
{
    const int side = g->side, padded = g->padded_side;
    for (int i = 0; i < padded * padded; i++) {
        g->state = g->state * 6364136223846793005U + 1442695040888963407U;
        const float radius = g->radii[(g->state >> 52) % RADII];
        g->white[0][i] = radius * g->cosines[(g->state >> 44) % ANGLES];
        g->white[1][i] = radius * g->cosines[((g->state >> 44) + ANGLES / 4) % ANGLES];
    }
    for (int part = 0; part < 2; part++) {
        for (int y = 0; y < padded; y++)
            for (int k = 0; k <= 2 * g->blurs[0].half_side; k++)
                mix(g->smeared + y * side, k > 0, g->white[part] + y * padded + k,
                    g->blurs[0].taps[k], side);
        for (int k = 0; k <= 2 * g->blurs[1].half_side; k++)
            mix(parts[part], k > 0, g->smeared + k * side, g->blurs[1].taps[k], side * side);
    }
}

static void add_look(float *fields[][2], int channels, int side, float weight, struct planes planes,
                     float *samples)
{
    for (int y = 0; y < side; y++) {
        float *row = samples + y * planes.pitch, *cross = row + channels * planes.size;
        const int at = y * side;
        for (int i = 0; i < channels; i++) {
            for (int part = 0; part < 2; part++)
                add_product(row + i * planes.size, fields[i][part] + at, fields[i][part] + at,
                            weight, side);
            for (int j = i + 1; j < channels; j++, cross += 2 * planes.size)
                for (int part = 0; part < 2; part++) {
                    add_product(cross, fields[i][part] + at, fields[j][part] + at, weight, side);
                    add_product(cross + planes.size, fields[i][part] + at, fields[j][1 - part] + at,
                                part ? weight : -weight, side);
                }
        }
    }
}

/* The weight a of one more look beside n whole ones solves (n + a)^2 = looks (n + a^2). */
static double last_weight(double looks)
{
    const double n = floor(looks);
    return looks > n ? (n - sqrt(n * looks * (n + 1 - looks))) / (looks - 1) : 0;
}

int nlsar_speckle_simulate(const struct nlsar_speckle *speckle, int channels, int side,
                           struct planes planes, float *samples)
{
    const int padded = side + 2 * LONGEST_HALF, size = padded * padded;
    float *memory = allocate(NULL, (size_t)(3 + 2 * channels) * size, sizeof *memory);
    if (!memory)
        return -1;
    struct generator g = { .blurs = { blur_for(speckle->correlation[0]),
                                      blur_for(speckle->correlation[1]) },
                           .side = side,
                           .padded_side = padded,
                           .white = { memory, memory + size },
                           .smeared = memory + 2 * size };
    for (int i = 0; i < RADII; i++)
        g.radii[i] = sqrtf(-logf(((float)i + 0.5f) / RADII));
    for (int i = 0; i < ANGLES; i++)
        g.cosines[i] = (float)cos(2 * M_PI * i / ANGLES);

    const double drawn = fmin(speckle->looks, MOST_DRAWN_LOOKS), last = last_weight(drawn);
    const double contrast = sqrt(drawn / speckle->looks);
    const int coherent_plane = channels == 2 ? 2 : 5;
    for (int i = 0; i < channels * channels; i++) {
        const double mean = i < channels ? 1 : i == coherent_plane ? COHERENCE : 0;
        for (int at = 0; at < planes.size; at++)
            samples[i * planes.size + at] = (float)((1 - contrast) * mean);
    }
    float *fields[MOST_CHANNELS][2];
    for (int look = 0; look < drawn; look++) {
        for (int i = 0; i < channels; i++) {
            fields[i][0] = memory + (3 + 2 * i) * size;
            fields[i][1] = fields[i][0] + size;
            draw_field(&g, fields[i]);
        }
        for (int part = 0; part < 2 && channels > 1; part++)
            mix(fields[channels - 1][part], sqrtf(1 - COHERENCE * COHERENCE), fields[0][part],
                COHERENCE, side * side);
        const double weight = (look + 1 > drawn ? last : 1) / (floor(drawn) + last);
        add_look(fields, channels, side, (float)(contrast * weight), planes, samples);
    }
    free(memory);
    return 0;
}
