/* encode.h: an image or a video into a .frac file. */
#ifndef FRACTAL_ENCODE_H
#define FRACTAL_ENCODE_H

#include "cli/tool.h"
#include "fractal-encode/format/header.h"
#include "fractal-encode/yield.h"
#include "image/reader.h"
#include "rate_control.h"

/* At most one of `bpp` and `psnr` is above 0. */
struct encode_options {
    double quality, bpp, psnr, prune;
    int keyint;
};

int encode_file(struct task *task, const struct encode_options *options);
int encode_image(struct task *task, const struct encode_options *options, struct reader *image,
                 struct yield *yield);
int encode_video(struct task *task, const struct encode_options *options, struct y4m_reader *video,
                 struct yield *yield);

enum goal goal_of(const struct encode_options *options);

/* The most bytes or squared error that the options allow for so many pixels and samples. */
double goal_limit(const struct encode_options *options, double pixels, double samples);

/* Where to start looking for the quality. */
double goal_first_quality(const struct encode_options *options);

/* What the goal limits. */
double goal_measure(enum goal goal, uint64_t bytes, const uint64_t errors[MOST_PLANES]);

#endif
