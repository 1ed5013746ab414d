/* programs.h: the kernels, in programs so small that only those in use are compiled. */
#ifndef FRACTAL_PROGRAMS_H
#define FRACTAL_PROGRAMS_H

#include "fractal-encode/kernels/code.h"
#include "opencl/design.h"
#include "opencl/launch.h"

enum frac_program {
    PROGRAM_RECONSTRUCT,
    PROGRAM_REFERENCE,
    PROGRAM_PACK,
    PROGRAM_ZOOM_IN,
    PROGRAM_ZOOM_OUT,
    PROGRAM_UNPACK,
    PROGRAM_ANALYSE,
    PROGRAM_MOTION,
    PROGRAM_PAPER
};

/* With `streams` every one of them is the design for an FPGA. */
cl_program frac_program(struct device *device, enum frac_program program, bool streams);

size_t frac_list_designs(struct design designs[MOST_DESIGNS]);

/* A work-group for each square of the first plane, `layers` times over; see square.cl. */
static inline struct grid square_grid(const struct device *device, struct frac_plane plane,
                                      int layers)
{
    return (struct grid){ { (size_t)plane.stride / SQUARE, (size_t)plane.rows / SQUARE,
                            (size_t)layers },
                          { device->schedule == SCHEDULE_GPU ? 64 : 1 } };
}

#endif
