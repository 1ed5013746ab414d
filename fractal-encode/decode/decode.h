/* decode.h: the decoder: a .frac file into an image, a stack or a video, at any scale. */
#ifndef FRACTAL_DECODE_H
#define FRACTAL_DECODE_H

#include "fractal-encode/format/header.h"
#include "fractal-encode/format/syntax.h"
#include "image/writer.h"
#include "tiling/context.h"

struct frac_decode_params {
    double scale;
    /* A picture that needs more than the context's memory may take this much; past it, it is
     * refused. */
    size_t memory_limit;
};

struct frac_decode_stats {
    uint64_t pixels, frames; /* as they are coded */
    struct frac_mode_stats modes;
};

/* A side of a page or a frame at this scale; at least 1. */
int frac_scaled_length(int length, double scale);

/* A reader without pixels that has the pages and their metadata, to be a writer's source. The
 * frames of a video become pages of RGB or grey; to count them, it reads ahead. */
struct reader *frac_open_metadata(struct frac_input *input, size_t memory);

/* The format of the input as Y4M. Pages become frames of full-range 4:4:4 or mono. */
int frac_video_format(struct y4m_format *format, const struct frac_input *input, double scale);

/* Writes and finishes `image`, whose pages are those of frac_open_metadata() at the scale, of type
 * f32, their own, or u16 for u8. Or it writes Y4M to `video`. If both are NULL, it only checks the
 * pictures. */
int frac_decode(struct context *context, const struct frac_decode_params *params,
                struct frac_input *input, struct writer *image, struct file *video,
                struct frac_decode_stats *stats);

#endif
