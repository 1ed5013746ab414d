/* phase_blocks.c: the statistics of the phases and the coherence in a small block. */
#include "phase_blocks.h"

#include "base/util.h"

#include <complex.h>
#include <math.h>

#define LARGEST_RATIO 20 /* that speckle gives */

enum { PADDED = BLOCK_SIDE + (1 << LONG_LAG), NEAR = 1 << NOISE_LAG };

/* Zeros where there is no phase, which a lag runs into. */
struct phasors {
    float re[PADDED * PADDED], im[PADDED * PADDED], present[PADDED * PADDED];
};

static float complex lagged_mean(const struct phasors *u, int step)
{
    float re[BLOCK_SIDE] = { 0 }, im[BLOCK_SIDE] = { 0 }, counts[BLOCK_SIDE] = { 0 }, count = 0;
    for (int row = 0; row < BLOCK_SIDE * PADDED; row += PADDED)
        for (int x = 0; x < BLOCK_SIDE; x++) {
            const int a = row + x, b = a + step;
            re[x] += u->re[a] * u->re[b] + u->im[a] * u->im[b];
            im[x] += u->im[a] * u->re[b] - u->re[a] * u->im[b];
            counts[x] += u->present[a] * u->present[b];
        }
    float complex sum = 0;
    for (int x = 0; x < BLOCK_SIDE; x++) {
        sum += re[x] + I * im[x];
        count += counts[x];
    }
    return sum / fmaxf(count, 1);
}

static void measure_lags(struct nlsar_phase_block *block, struct phasors *u)
{
    float complex turns[2], sum = 0;
    for (int axis = 0; axis < 2; axis++)
        for (int lag = 0; lag < LAGS; lag++) {
            const float complex mean = lagged_mean(u, (axis ? PADDED : 1) << lag);
            block->lengths[axis][lag] = cabsf(mean);
            if (lag == NOISE_LAG)
                turns[axis] = conjf(mean) / (cabsf(mean) + 1e-30f);
        }
    for (int i = 0; i < PADDED * PADDED; i++) {
        const float re = u->re[i], im = u->im[i];
        sum += re + I * im;
        u->re[i] = re * re - im * im;
        u->im[i] = 2 * re * im;
    }
    block->mean_length = cabsf(sum) / (float)MAX(block->area, 1);
    for (int axis = 0; axis < 2; axis++)
        block->doubled +=
            crealf(lagged_mean(u, (axis ? PADDED : 1) << NOISE_LAG) * turns[axis] * turns[axis]) /
            2;
}

/* A comparison with a gap is false. */
static float size_or_zero(float value)
{
    return fabsf(value) > 0 ? fabsf(value) : 0;
}

static double amplitude_quotient(const struct nlsar_window *window, enum form form, int at)
{
    const double first = window->planes[0][at], second = window->planes[1][at];
    return form == FORM_DB          ? exp((first - second) * (M_LN10 / 20))
           : form == FORM_INTENSITY ? sqrt(first / second)
                                    : fabs(first / second);
}

/* Zero fill has no phase. Nor has an SLC's sample on the real axis one that could be lost. */
struct nlsar_phase_block nlsar_phase_block_measure(const struct nlsar_window *window, int left)
{
    const struct nlsar_contents *contents = window->windows->contents;
    const enum form form = contents->forms[0];
    const bool is_complex = form == FORM_COMPLEX || form == FORM_INTERFEROGRAM;
    const int pitch = window->windows->width, width = MIN(pitch - left, BLOCK_SIDE);
    struct nlsar_phase_block block = { .phases = { INFINITY, -INFINITY },
                                       .coherences = { INFINITY, -INFINITY } };
    struct phasors u = { 0 };
    double magnitudes[BLOCK_SIDE], sum = 0;
    int pairs = 0;
    for (int y = 0; y < window->windows->height; y++)
        for (int x = 0; x < width; x++) {
            const int at = y * pitch + left + x, place = y * PADDED + x;
            const float *phase = window->planes[PHASE_PLANE] + at,
                        *coherence = window->planes[COHERENCE_PLANE] + at;
            const double re = is_complex ? window->planes[0][at] : cosf(*phase),
                         im = is_complex ? window->planes[1][at] : sinf(*phase);
            const double length = sqrt(re * re + im * im);
            magnitudes[x] = form < FORM_COVARIANCE ? amplitude_quotient(window, form, at) : length;
            if (!(length > 0) || !isnormal(magnitudes[x]) ||
                (im == 0 && form != FORM_INTERFEROGRAM))
                continue;
            block.area++;
            sum += length;
            u.re[place] = (float)(re / length);
            u.im[place] = (float)(im / length);
            u.present[place] = 1;
            if (!is_complex)
                nlsar_range_widen(&block.phases, *phase, *phase);
            if (contents->given_coherence)
                nlsar_range_widen(&block.coherences, *coherence, *coherence);
            if (x < NEAR || !u.present[place - NEAR] || !u.present[place - 1])
                continue;
            const double a = magnitudes[x], b = magnitudes[x - NEAR];
            pairs++;
            block.ratio += (float)fmin((a + b) / (2 * sqrt(a * b)), LARGEST_RATIO);
            block.phase_step += is_complex ? 0 : fabsf(*phase - phase[-1]);
            for (int i = 0; i < 2 && contents->given_coherence; i++) {
                const float step = size_or_zero(*coherence - coherence[i ? -NEAR : -1]);
                block.coherence_roughness[i] += step * step;
            }
        }
    block.magnitude = (float)(sum / MAX(block.area, 1));
    block.ratio /= (float)MAX(pairs, 1);
    block.phase_step /= (float)MAX(pairs, 1);
    measure_lags(&block, &u);
    return block;
}
