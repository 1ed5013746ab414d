/* encode.h: the encoder: an image, a stack or a video into a .frac file. */
#ifndef FRACTAL_ENCODE_H
#define FRACTAL_ENCODE_H

#include "fractal-encode/format/source_format.h"
#include "fractal-encode/format/syntax.h"
#include "tiling/context.h"

struct frac_encode_params {
    enum preset preset;
    double quality, bpp, psnr; /* at most one of the last two is above 0, and then is the target */
    int peak;                  /* the largest sample of the data's depth; the encoder fills it in */
    double prune;              /* see frac_codebook_prune() */
    /* A picture that needs more than the context's memory may take this much; past it, it is
     * refused. */
    size_t memory_limit;
};

struct frac_encode_stats {
    uint64_t bytes, pixels, pictures, key_pictures;
    uint64_t errors[MOST_PLANES], samples[MOST_PLANES]; /* squared errors, as it will be decoded */
    double quality_sum;                                 /* over the pictures */
    int peak;                                           /* that the PSNR is taken against */
    struct frac_mode_stats modes;
};

/* `header` comes from frac_describe_image(). With a target, `file` is written several times, and
 * must be a regular one. */
int frac_encode_image(struct context *context, const struct frac_encode_params *params,
                      const struct frac_header *header, struct reader *image, struct file *file,
                      struct frac_encode_stats *stats);

/* `header` comes from frac_describe_video(). */
int frac_encode_video(struct context *context, const struct frac_encode_params *params,
                      const struct frac_header *header, struct y4m_reader *video, struct file *file,
                      struct frac_encode_stats *stats);

/* Over the first so many planes. Infinite if nothing was lost. */
double frac_psnr(const struct frac_encode_stats *stats, int planes);

#endif
