/* blocks.h: the statistics of small blocks of intensities, and which of them are pure speckle. */
#ifndef CLPIX_NLSAR_BLOCKS_H
#define CLPIX_NLSAR_BLOCKS_H

#include "moments.h"
#include "survey.h"

struct nlsar_block {
    double means[MOST_CHANNELS]; /* of the positive intensities; 0 if there are none */
    int area;                    /* 0 if gaps or a flat channel make the rest meaningless */
    float samples;               /* the independent ones among them */
    bool is_homogeneous;
    float mean, deviation, skewness; /* of the last channel */
    /* Means over the channels. */
    float contrast;       /* variance over squared mean */
    float correlation[2]; /* at lag 1 along x and y */
    float texture;        /* correlation at lags that speckle does not reach */
};

/* Rows start `pitch` apart, and channels `plane_size` apart. NaN is a gap. */
struct nlsar_block nlsar_block_measure(const float *intensities, size_t plane_size, int pitch,
                                       int width, int height, int channels);

/* Both reorder the blocks. In a training area, any that is whole counts as homogeneous. */
void nlsar_blocks_brightness(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                             size_t count, int channels);
void nlsar_blocks_speckle(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                          size_t count, bool is_training_area);

#endif
