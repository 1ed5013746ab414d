/* reconstruct.h: turns a picture's code into samples on a device. The encoder runs the very same
 * steps, so it refers to what the decoder has, and cannot drift. */
#ifndef FRACTAL_RECONSTRUCT_H
#define FRACTAL_RECONSTRUCT_H

#include "code_buffer.h"
#include "programs.h"

struct canvas {
    struct queue queue;
    bool streams; /* every kernel comes from the design for an FPGA */
    struct shape shape;
    const struct sheet *sheet; /* the code to paint, which is on the device */
    struct buffer picture, spare, halves[2];
    struct buffer reference, reference_pyramid;
    struct buffer centres; /* of each cell's domain, for a zoom */
    struct buffer packed;  /* shared: samples as a file has them */
};

/* Launches a kernel of one of the programs, with a work-group for each square of each plane. */
#define LAUNCH_ON_SQUARES(canvas, program, name, ...)                                              \
    LAUNCH(&(canvas)->queue, canvas_program(canvas, program), name, canvas_grid(canvas),           \
           ARG((canvas)->shape), __VA_ARGS__)

cl_program canvas_program(struct canvas *canvas, enum fractal_program program);

/* Loads the programs whose bits are set. Loading counts as start-up, so it is done before any work:
 * work that ran beside it would be missing from the seconds of --stats. */
int canvas_load_programs(struct canvas *canvas, unsigned programs);

struct grid canvas_grid(const struct canvas *canvas);

size_t packed_bytes(struct shape shape, struct packing packing);
size_t pyramid_bytes(struct shape shape);

/* Makes room for pictures of this shape. */
int canvas_shape(struct canvas *canvas, struct shape shape);
void canvas_release(struct canvas *canvas);

/* The rest only enqueue. In this order, each leaving its result in `picture`. Painting includes
 * deblocking. */
int canvas_paint(struct canvas *canvas);
int canvas_add_residual(struct canvas *canvas);
int canvas_smooth(struct canvas *canvas);

/* In place of those three, for a key picture: leaves it at level 1 or 2; see plane_at_level(). */
int canvas_paint_coarsely(struct canvas *canvas, int level);

/* Makes the finished picture the reference. */
int canvas_keep(struct canvas *canvas);

#endif
