/* compare.h: whether an archive holds all of a file, and how far its pixels are from the file's. */
#ifndef B3D_COMPARE_H
#define B3D_COMPARE_H

#include "b3d-compress/format/archive.h"
#include "tiling/context.h"

/* Of the restored samples less the original ones. */
struct b3d_pixel_errors {
    bool are_known;
    double largest[2], rms[2], mean[2]; /* in DN, and in standard deviations of the noise */
};

/* Fails if anything differs by more than the archive promises; the errors may be known even then.
 * `original` is a path, or "-". Nothing but the header may have been read from the archive. */
int b3d_compare_archive(struct context *context, struct b3d_archive *archive, const char *original,
                        struct b3d_pixel_errors *errors);

#endif
