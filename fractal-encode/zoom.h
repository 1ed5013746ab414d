/* zoom.h: evaluates a picture's code on another grid than the one that it was found on. */
#ifndef FRACTAL_ZOOM_H
#define FRACTAL_ZOOM_H

#include "canvas.h"

/* Starts zeroed. */
struct zoom {
    struct buffer picture, mapped, reference, misses;
};

/* Enqueues the evaluation of the canvas's finished picture. Returns the buffer that will hold it,
 * or NULL. */
const struct buffer *zoom_picture(struct zoom *zoom, struct canvas *canvas, struct shape zoomed);

void zoom_release(struct zoom *zoom, struct queue *queue);

#endif
