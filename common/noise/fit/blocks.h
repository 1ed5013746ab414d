/* blocks.h: a sampled channel as the power spectra of its 8x8 blocks. */
#ifndef CLPIX_NOISE_BLOCKS_H
#define CLPIX_NOISE_BLOCKS_H

#include "dct.h"
#include "noise/noise.h"
#include "noise/noise_sample.h"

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

/* Blocks of the patches, or of their differences from the page before, scaled to hold as much
 * noise. */
enum block_source { FROM_PATCHES, FROM_DIFFERENCES };

/* The blocks must be freed after a failure too. */
int noise_blocks_make(struct noise_blocks *blocks, const struct noise_sample *sample,
                      enum block_source source, const struct channel_noise *channel,
                      const char *name);
void noise_blocks_free(struct noise_blocks *blocks);

/* The sum over coefficients of weight times squared coefficient. */
static inline double block_power(const struct noise_block *block, const float weights[BLOCK_AREA])
{
    return block->energy * block_dot(block->share, weights);
}

#endif
