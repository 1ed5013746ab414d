/* denoise.h: BM3D on every page of an image. This is all that a caller of the core needs. */
#ifndef CLPIX_BM3D_DENOISE_H
#define CLPIX_BM3D_DENOISE_H

#include "bm3d-denoise/sensor/dark.h"
#include "image/writer.h"
#include "noise/noise.h"
#include "opencl/design.h"
#include "tiling/context.h"
#include "tiling/sequence.h"

/* Along which a page's neighbours lie. The last is time, if the image has it. */

/* Whether the first three samples are filtered as one colour. The last does so in photographs. */
enum bm3d_channel_mode { BM3D_JOINT, BM3D_SEPARATE, BM3D_BY_CONTENT };

/* Whether slices are filtered together. The first does so where the metadata and the pixels agree.
 */
enum bm3d_volume { BM3D_VOLUME_AUTO, BM3D_VOLUME_ON, BM3D_VOLUME_OFF };

/* The lines along which banding is removed. */
enum bm3d_stripes { BM3D_NO_STRIPES, BM3D_ROWS, BM3D_COLUMNS, BM3D_ROWS_AND_COLUMNS };

/* The manual gives the ranges, under the options of the same names. */
struct bm3d_params {
    enum preset preset;
    const struct noise_model *camera; /* optional: a surveyed model of the reader's noise */
    double sigma;                     /* without one: of white noise, or NAN to fit a camera */
    const struct bm3d_dark *dark;     /* optional */
    enum bm3d_stripes stripes;
    double strength;
    int temporal; /* neighbouring pages each way */
    enum sequence_axis axis;
    enum bm3d_volume volume; /* without `temporal` */
    enum bm3d_channel_mode channel_mode;
    int step, window, group, steps; /* 0 for the preset's */
};

struct bm3d_result {
    /* That of the first page; BM3D_BY_CONTENT after a failure that came before the choice. */
    enum bm3d_channel_mode channel_mode;
    bool has_volume; /* some channel was filtered as one */
};

/* Refuses what bm3d_denoise() would, for a caller that has yet to fit a model or open a writer. */
int bm3d_check(const struct bm3d_params *params, const struct image_info *info);

/* Appends every page to the writer and finishes it. Its pages are the reader's, in any type. */
int bm3d_denoise(struct context *context, const struct bm3d_params *params, struct reader *reader,
                 struct writer *writer, struct bm3d_result *result);

/* Lists the streaming designs for the usual kinds of pixel. */
size_t bm3d_list_designs(struct design designs[MOST_DESIGNS]);

#endif
