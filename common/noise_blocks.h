/* noise_blocks.h: a sampled channel as the power spectra of its 8x8 blocks. */
#ifndef CLPIX_NOISE_BLOCKS_H
#define CLPIX_NOISE_BLOCKS_H

#include "noise.h"
#include "noise_sample.h"

enum { BLOCK_SIDE = 8, BLOCK_AREA = BLOCK_SIDE * BLOCK_SIDE };

struct noise_block {
    double level;  /* the mean, with less weight on the rim */
    double energy; /* the sum of squares about the plain mean */
    /* The share of that energy in DCT coefficient [8 * v + u], with u along x; 0 for the mean.
     * Shares fit a float whatever the scale of the data. */
    const float *share;
    uint8_t at_lowest, at_highest; /* pixels equal to the survey's extremes */
    bool is_spiky; /* five pixels or fewer hold the energy: hot ones, or sparse photons */
};

struct noise_blocks {
    size_t count;
    struct noise_block *blocks; /* by rising level; none is constant or has a gap in its data */
    double overlap;             /* blocks that it takes to tell as much as a separate one would */
    bool is_drawn;              /* the channel is made of flat areas or of two values */
    bool piles_low, piles_high; /* an extreme is far commoner than the tail of any noise */
    float *shares;
    double *scratch; /* four doubles a block, for the stages of the fit */
};

/* The blocks must be freed after a failure too. */
int noise_blocks_make(struct noise_blocks *blocks, const struct noise_sample *sample, int channel,
                      const struct channel_survey *survey, const char *name);
void noise_blocks_free(struct noise_blocks *blocks);

/* The sum over coefficients of weight times squared coefficient. */
double block_power(const struct noise_block *block, const float weights[BLOCK_AREA]);

/* Sample x of the orthonormal DCT-II basis function u. */
double dct_basis(int u, int x);

/* The squared frequency of coefficient k, in half cycles a block. */
static inline int squared_frequency(int k)
{
    const int u = k % BLOCK_SIDE, v = k / BLOCK_SIDE;
    return u * u + v * v;
}

#endif
