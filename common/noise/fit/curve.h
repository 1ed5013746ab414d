/* curve.h: the noise's variance at each level of signal, and the line through it. */
#ifndef CLPIX_NOISE_CURVE_H
#define CLPIX_NOISE_CURVE_H

#include "base/util.h"
#include "blocks.h"

enum { CURVE_MOST_POINTS = 40 };

struct curve_point {
    double level, variance;
    double error;  /* relative, with an allowance for texture */
    double chance; /* the part of that error that is due to chance */
    double corner; /* the power at the highest frequencies, if asked for */
    double all_blocks;
    double blocks;                /* how many hold only noise at fine scales */
    double at_lowest, at_highest; /* share of its pixels */
    double scatter;               /* of its blocks' variances, relative to that of pure noise */
    double weight;                /* in the line's fit */
};

struct noise_curve {
    size_t count;
    struct curve_point points[CURVE_MOST_POINTS]; /* by rising level */
    /* variance = max(base + gain * (level - points[0].level), floor) */
    double base, gain, floor;
    double gain_error;
    double centre, centre_error; /* the level where the line is surest, and its error there */
    double misfit; /* the points' typical distance from the line, in their own errors */
    bool clipped_low;
};

/* Measures the points, for noise whose DCT coefficients have `spectrum` times the variance of a
 * pixel. There is at least one point for one block or more. */
void noise_curve_measure(struct noise_curve *curve, const struct noise_blocks *blocks,
                         const double spectrum[BLOCK_AREA], bool with_corners);

/* Fits the line. The gain is 0 unless the points show it to be positive. */
void noise_curve_fit(struct noise_curve *curve, const struct noise_blocks *blocks, double lowest);

/* Lowers a line's gain, and makes it unsure, if few of the blocks that it raises are flat. The
 * edges of small bright objects leak alike into every block, which many points then mistake for a
 * gain. Returns whether it did. */
bool noise_curve_doubt_gain(struct noise_curve *curve);

/* Multiplies every variance. */
void noise_curve_scale(struct noise_curve *curve, double factor);

/* Lowers the line by this many of its errors at both ends, and so at least as far between them. */
void noise_curve_lower(struct noise_curve *curve, double errors);

/* Lowers the line until no point that is not clipped lies significantly below it. */
void noise_curve_keep_below_points(struct noise_curve *curve);

static inline bool curve_has_gain(const struct noise_curve *curve)
{
    return curve->gain_error < 0.2 * curve->gain;
}

static inline double curve_line(const struct noise_curve *curve, double level)
{
    return curve->base + curve->gain * (level - curve->points[0].level);
}

static inline double curve_variance(const struct noise_curve *curve, double level)
{
    return MAX(curve_line(curve, level), curve->floor);
}

static inline bool block_is_clipped(const struct noise_block *block,
                                    const struct noise_curve *curve)
{
    return block->at_highest + (curve->clipped_low ? block->at_lowest : 0) > BLOCK_AREA / 4;
}

#endif
