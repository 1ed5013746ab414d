/* zoom.h: evaluates a picture's code on another grid than the one that it was found on. */
#ifndef FRACTAL_ZOOM_H
#define FRACTAL_ZOOM_H

#include "fractal-encode/core/reconstruct.h"

/* Starts zeroed. */
struct zoom {
    struct buffer picture, mapped, reference, misses;
};

/* Enqueues the evaluation of the canvas's sheet. Returns the buffer that will hold the picture, or
 * NULL. If later pictures refer to this one, the canvas gets it too, at the coded size. */
const struct buffer *zoom_evaluate(struct zoom *zoom, struct canvas *canvas, struct shape zoomed,
                                   bool is_referred_to);

void zoom_release(struct zoom *zoom, struct queue *queue);

#endif
