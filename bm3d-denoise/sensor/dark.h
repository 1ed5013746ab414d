/* dark.h: a camera's fixed pattern and hot pixels, from frames taken in the dark. */
#ifndef CLPIX_BM3D_DARK_H
#define CLPIX_BM3D_DARK_H

#include "noise/noise.h"

/* A plane is one sample of the pixel in one hyperstack channel. */
struct bm3d_dark {
    const char *name;
    int width, height, samples, channels;
    float *patterns; /* a plane after another, about its mean; NaN at a hot pixel */
    double *levels;  /* those means */
    size_t bytes;    /* of the patterns */
    size_t hot_count;
    uint32_t checksum; /* tells a device's copy from that of other frames */
};

/* Uses at most `memory`, and keeps at most half of it. `name` must outlive the result, which is to
 * be freed even after a failure. */
int bm3d_dark_load(struct bm3d_dark *dark, const char *name, struct reader *reader, size_t memory);
void bm3d_dark_free(struct bm3d_dark *dark);

/* These refuse an image that the frames cannot belong to. The second must follow the first. */
int bm3d_dark_check_shape(const struct bm3d_dark *dark, const struct image_info *info);
int bm3d_dark_check_level(const struct bm3d_dark *dark, const struct noise_model *image);

/* The plane of a page's first sample. Frames of one channel serve all of an image's. */
static inline int bm3d_dark_plane(const struct bm3d_dark *dark, int channel)
{
    return dark->channels > 1 ? channel * dark->samples : 0;
}

#endif
