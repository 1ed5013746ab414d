/* code_buffer.h: a picture's code where both the host and a device can reach it. With two sheets,
 * the host codes one picture while the device works on another. */
#ifndef FRACTAL_CODE_BUFFER_H
#define FRACTAL_CODE_BUFFER_H

#include "fractal-encode/format/syntax.h"
#include "opencl/buffer.h"

enum { SHEET_SAMPLE_BYTES = 3 }; /* rounded up */

/* Starts zeroed. */
struct sheet {
    struct picture_code code; /* points into the buffers */
    struct buffer cells, coded, levels;
};

/* Makes room for pictures of this shape. */
int sheet_shape(struct queue *queue, struct sheet *sheet, struct shape shape);

/* `transfer` is buffer_upload() or buffer_download(). */
int sheet_move(struct queue *queue, const struct sheet *sheet,
               int (*transfer)(struct queue *, const struct buffer *, size_t));

void sheet_release(struct queue *queue, struct sheet *sheet);

#endif
