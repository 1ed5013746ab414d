/* phase_blocks.h: the statistics of the phases and the coherence in a small block. */
#ifndef CLPIX_NLSAR_PHASE_BLOCKS_H
#define CLPIX_NLSAR_PHASE_BLOCKS_H

#include "windows.h"

/* Lag i is 2^i pixels. Noise hardly spans the second, and not the third. */
enum { NOISE_LAG = 1, SIGNAL_LAG, LONG_LAG, LAGS };

enum { LEAST_PHASE_AREA = BLOCK_SIDE * BLOCK_SIDE / 2 }; /* for the means at lags to count */

struct nlsar_range {
    float low, high;
};

static inline void nlsar_range_widen(struct nlsar_range *range, float low, float high)
{
    range->low = low < range->low ? low : range->low;
    range->high = high > range->high ? high : range->high;
}

/* With u = exp(i phase), fringes only turn the mean of u(x) conj(u(x + lag)). Its length is the
 * squared mean cosine of the noise, and more at lags that the noise spans. */
struct nlsar_phase_block {
    int area;                              /* of the pixels that have a phase */
    float lengths[2][LAGS];                /* along x and y */
    float mean_length;                     /* of u itself */
    float doubled;                         /* the same for u^2, at NOISE_LAG */
    float magnitude;                       /* the mean */
    float ratio;                           /* as in nlsar_mean_ratio(), at NOISE_LAG */
    struct nlsar_range phases, coherences; /* as the file has them */
    float phase_step;                      /* the mean size of their steps */
    float coherence_roughness[2];          /* their squared steps over one and two pixels */
};

/* Of the block that starts at column `left` of a decoded window. */
struct nlsar_phase_block nlsar_phase_block_measure(const struct nlsar_window *window, int left);

#endif
