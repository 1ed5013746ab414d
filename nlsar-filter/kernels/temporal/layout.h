/* layout.h: what the host and the kernels of a time series must agree on.
 *
 * A stack is one polarisation on all dates. Up to two are filtered together, and each has its own
 * run of planes in one buffer. */
#ifndef CLPIX_NLSAR_TEMPORAL_LAYOUT_H
#define CLPIX_NLSAR_TEMPORAL_LAYOUT_H

/* A reach is half the side of a square, rounded down. */
enum {
    MOST_JOINT_STACKS = 2,
    CHANGE_SCALES = 3,    /* at which a date is compared with the others: 1, 3 and 7 pixels */
    GAIN_REACH = 12,      /* of the square that gives a date's gain over the others */
    COHERENCE_REACH = 12, /* of that in which the dates' scatter shows their coherence */
    DCT_SIDE = 8,         /* of the blocks in which the mean is denoised */
    AGREEMENT_REACH = 4,  /* of that in which a date must show the reference's detail */
    FILL_REACH = 10,      /* of that which replaces the detail where it does not */
    SMOOTHING_REACH = 2,  /* in taps */
    FIRST_TAP_STEP = 3,   /* pixels between the taps that smooth the filtered ratio, */
    SECOND_TAP_STEP = 7,  /* in two rounds */
    DRIFT_REACH = 3,      /* of the square that takes a neighbouring date's own gain out */
    BALANCE_REACH = 12    /* of that whose mean the result keeps */
};

/* While the reference is made. Denoising takes over the planes that the mean has done with. */
enum mean_plane {
    ROOT_SUM,   /* of the cube roots of all dates */
    DATE_COUNT, /* of those with data */
    WEIGHTED_SUM,
    WEIGHT_SUM,
    SCATTER_SUM, /* of the squares by which the dates' shares differ from their gains */
    SHARES,      /* of the present date; then their sums along rows, of 3, 7 and the gain's side */
    MEAN_PLANES = SHARES + 1 + CHANGE_SCALES,
    LOG_MEAN = ROOT_SUM,
    LOG_VARIANCE = DATE_COUNT, /* 0 where no date has data */
    PILOT = WEIGHTED_SUM,
    BLOCK_SUM = SHARES,
    BLOCK_WEIGHT,
    SCATTER_ROWS, /* sums along rows of the scatter, and of its degrees of freedom */
    DEGREE_ROWS
};

/* While a date is filtered. All stacks share those from AGREEMENT on, which follow their own. */
enum ratio_plane { LOG_REFERENCE, REFERENCE, FILTERED, RATIO_PLANES };
enum shared_plane { AGREEMENT, TERMS, ROW_SUMS = TERMS + 4, SHARED_PLANES = ROW_SUMS + 4 };

/* How far speckle alone moves the mean cube root of a square of each size, over its mean. */
struct change_test {
    float variances[CHANGE_SCALES];
};

#endif
