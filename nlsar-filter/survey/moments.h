/* moments.h: the moments and correlations of one block of values, and quantiles over blocks. */
#ifndef CLPIX_NLSAR_MOMENTS_H
#define CLPIX_NLSAR_MOMENTS_H

#include <stddef.h>

enum { BLOCK_SIDE = 32 };

/* Those after the deviation are 0 if it is. */
struct nlsar_moments {
    int count; /* of the values that are not NaN */
    float mean, deviation, skewness;
    float correlation[2]; /* at lag 1 along x and y */
    float texture;        /* correlation at lags that speckle does not reach */
};

/* Each side is at most BLOCK_SIDE, and rows start `pitch` apart. */
struct nlsar_moments nlsar_moments_measure(const float *values, int pitch, int width, int height);

/* The variance of differences between neighbouring values, to which wide features add little. */
static inline double nlsar_moments_roughness(const struct nlsar_moments *m)
{
    return (double)m->deviation * m->deviation * (2 - m->correlation[0] - m->correlation[1]);
}

/* Sorts at least one value, and returns that below which `share` of them lie. */
float nlsar_quantile(float *values, size_t count, double share);

#endif
