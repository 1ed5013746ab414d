/* blocks.h: the statistics of small blocks of intensities, and which of them are pure speckle. */
#ifndef CLPIX_NLSAR_BLOCKS_H
#define CLPIX_NLSAR_BLOCKS_H

#include "survey.h"

enum { BLOCK_SIDE = 32 };

struct nlsar_block {
    double means[MOST_CHANNELS]; /* of the pixels with data; 0 if there are none */
    int area;                    /* 0 if a gap or a flat channel makes the rest meaningless */
    /* Means over the channels. */
    float contrast;       /* variance over squared mean */
    float correlation[2]; /* at lag 1 along x and y */
    float texture;        /* correlation at lags that speckle does not reach */
};

/* Each channel has `height` rows that start `pitch` apart, and is followed by the next. NaN is a
 * gap. */
struct nlsar_block nlsar_block_measure(const float *intensities, int pitch, int width, int height,
                                       int channels);

/* Reorders the blocks. In a training area, any that is whole counts as homogeneous. */
void nlsar_blocks_summarise(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                            size_t count, int channels, bool is_training_area);

#endif
