/* programs.h: the kernels, in programs so small that a run compiles only what it needs. */
#ifndef FRACTAL_PROGRAMS_H
#define FRACTAL_PROGRAMS_H

#include "fractal-encode/kernels/code.h"
#include "opencl/design.h"
#include "opencl/launch.h"

enum fractal_program {
    PROGRAM_PAINT,
    PROGRAM_KEEP,
    PROGRAM_PACK,
    PROGRAM_ZOOM,
    PROGRAM_COARSE,
    PROGRAM_SOURCE,
    PROGRAM_SEARCH,
    PROGRAM_MOTION,
    PROGRAM_PAPER
};

/* With `streams` every one of them is the design for an FPGA. */
cl_program fractal_program(struct device *device, enum fractal_program program, bool streams);

size_t fractal_list_designs(struct design designs[MOST_DESIGNS]);

/* A work-group for each square of the first plane, `layers` times over; see square.cl. */
static inline struct grid square_grid(const struct device *device, struct plane plane, int layers)
{
    return (struct grid){ { (size_t)plane.stride / SQUARE, (size_t)plane.rows / SQUARE,
                            (size_t)layers },
                          { device->schedule == SCHEDULE_GPU ? 64 : 1 } };
}

#endif
