/* bm3d_reference.h: BM3D in plain C and doubles, for the kernels to be compared with. */
#ifndef CLPIX_BM3D_REFERENCE_H
#define CLPIX_BM3D_REFERENCE_H

#include "bm3d-denoise/core/method.h"

/* A pixel's value, turned so that its noise has variance 1; 0 at the offset. */
double bm3d_reference_stabilise(const struct channel_noise *noise, double value);

/* The mean of the pixels whose stabilised values have the mean z. */
double bm3d_reference_unbiased_inverse(const struct channel_noise *noise, double z);

/* From red, green and blue to luminance and two opponent colours, or back. */
void bm3d_reference_opponent(double values[3], bool inverts);

/* One pass, on planes whose noise has variance 1. */
struct bm3d_problem {
    struct planes planes; /* the layout of all three arrays */
    int last_x, last_y;   /* the corner of the last reference */
    const struct bm3d_pass *pass;
    const float *correlation;
    const float *noisy, *pilot;
};

void bm3d_reference_pass(const struct bm3d_problem *problem, float *estimate);

/* Adds to one plane's `estimate` the faint spots that its residual holds. `signal` is NaN where
 * there is no data. */
void bm3d_reference_spots(const struct planes *planes, const float *correlation,
                          const float *signal, const float *noisy, float *estimate);

/* The highest result that the pixel at x, y of a page of whole numbers may have, and whether the
 * pixel is saturated. For white noise of `sigma`, where only `sampled` is known of the top. */
double bm3d_reference_bound(const double *page, int width, int height, int x, int y, double sampled,
                            double sigma, bool *is_saturated);

/* The parts of a pass. A group is a list of places in the first channel's planes. */
void bm3d_reference_match(const struct bm3d_problem *problem, int x, int y, int z, int *group);

/* Where a pixel of a patch lies, or which frequencies a coefficient has. */
struct bm3d_index {
    int x, y, z;
};

static inline struct bm3d_index bm3d_reference_index(const struct bm3d_pass *pass, int i)
{
    const int side = bm3d_patch_side(pass);
    return (struct bm3d_index){ i % side, i / side % side, i / side / side };
}

static inline int bm3d_reference_offset(const struct bm3d_problem *problem, int pixel)
{
    const struct bm3d_index at = bm3d_reference_index(problem->pass, pixel);
    return at.z * problem->planes.size + at.y * problem->planes.pitch + at.x;
}

typedef double patch[PATCH_AREA];
typedef patch matrix[PATCH_AREA];

/* The transform of a patch and its inverse, and the noise in each coefficient. */
struct bm3d_basis {
    matrix forward, inverse;
    double variance[PATCH_AREA];
};

void bm3d_reference_basis(struct bm3d_basis *basis, const struct bm3d_pass *pass,
                          const float *correlation);

/* Each turns noisy patches into their noise, and returns the group's weight. */
double bm3d_reference_shrink(const struct bm3d_pass *pass, struct bm3d_basis *basis,
                             double threshold, int count, patch *noisy, patch *pilot);
double bm3d_reference_ridge(double threshold, patch *noisy, patch *pilot);

#endif
