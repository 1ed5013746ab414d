/* zoom.h: evaluates a picture's code on another grid than the one that it was found on. */
#ifndef FRACTAL_ZOOM_H
#define FRACTAL_ZOOM_H

#include "fractal-encode/core/reconstruct.h"

/* Starts zeroed. */
struct frac_zoom {
    struct buffer picture, mapped, reference, corrections;
};

/* Enqueues the evaluation of recon->code. Returns the buffer that will hold the picture, or
 * NULL. If later pictures refer to this one, `recon` gets it too, at the coded size. */
const struct buffer *frac_zoom_evaluate(struct frac_zoom *zoom, struct frac_recon *recon,
                                        struct frac_shape zoomed, bool is_referred_to);

void frac_zoom_release(struct frac_zoom *zoom, struct queue *queue);

#endif
