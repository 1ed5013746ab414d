/* fixed_pattern.h: what stays the same from one dark frame to the next, without the frames' noise.
 */
#ifndef CLPIX_BM3D_FIXED_PATTERN_H
#define CLPIX_BM3D_FIXED_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

/* One plane of dark frames, counted from 0. */
struct bm3d_dark_sums {
    int width, height, frames;
    bool is_integer;
    float *even, *odd;
};

/* Leaves the pattern in sums->even, about its mean `level` and with NaN at the hot pixels, which it
 * adds to `hot_count`. Overwrites sums->odd. `name` is for messages. */
int bm3d_fixed_pattern(const struct bm3d_dark_sums *sums, double *level, size_t *hot_count,
                       const char *name);

#endif
