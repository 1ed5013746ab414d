/* slice_survey.h: how much the neighbouring slices of a volume have in common. */
#ifndef CLPIX_BM3D_SLICE_SURVEY_H
#define CLPIX_BM3D_SLICE_SURVEY_H

#include "bm3d-denoise/sensor/dark.h"
#include "tiling/sequence.h"

/* Sums, which start as 0. */
struct bm3d_slice_survey {
    /* Of squared differences between the signal in small blocks, over the noise's variance: from
     * one slice to the next, and within a slice to a near and to a far block. */
    struct bm3d_energy {
        double sum, count;
    } through, near, far;
    double agreements, comparisons; /* of the signs of the finest detail in the two slices */
    /* Of the products of that detail in slices far apart, over the noise's variance. */
    struct bm3d_energy fixed;
    double fixed_squares;
    double large[2]; /* how many of them are far below 0, and far above */
};

/* Adds a sample of the sequence's pages, less the pattern of `dark` unless that is NULL. */
int bm3d_survey_slices(struct bm3d_slice_survey *survey, struct reader *reader,
                       const struct noise_model *noise, const struct bm3d_dark *dark,
                       const struct sequence *sequence);

/* Whether slices far apart share fine detail, as a camera's offsets and warm pixels make them. A
 * single slice loses that with its noise, and a volume would keep it as structure. */
bool bm3d_slices_share_pattern(const struct bm3d_slice_survey *survey);

/* Interpolation and deconvolution make it so. */
bool bm3d_slices_share_noise(const struct bm3d_slice_survey *survey);

/* Where there is little structure, neither is seen to hold. */
bool bm3d_slices_share_structure(const struct bm3d_slice_survey *survey);
bool bm3d_slices_are_unrelated(const struct bm3d_slice_survey *survey);

/* Whether they are so close that cubes gain more than the larger squares of single slices do. */
bool bm3d_slices_suit_cubes(const struct bm3d_slice_survey *survey);

#endif
