/* programs.h: the programs, each built when it is first asked for. */
#ifndef CLPIX_BM3D_PROGRAMS_H
#define CLPIX_BM3D_PROGRAMS_H

#include "image/image.h"
#include "method.h"
#include "opencl/design.h"

/* decode, encode and pass_through, for pixels of `channels` samples. */
cl_program samples_program(struct device *device, int channels, enum sample_type in,
                           enum sample_type out);

/* The other kernels that work pixel by pixel. */
cl_program planes_program(struct device *device);

/* make_guide and match. */
cl_program match_program(struct device *device, const struct pass *pass);

/* measure_spectrum and filter, with fixed transforms. */
cl_program filter_program(struct device *device, const struct pass *pass, int group);

/* filter, with learnt ones. */
cl_program ridge_program(struct device *device);

/* Whether the streaming design computes this method. */
bool design_serves(const struct method *method);

/* The streaming design. It has the kernels of the first two programs too. */
struct design design_for(int channels, enum sample_type in, enum sample_type out);

/* Lists the designs for the usual kinds of pixel. */
size_t list_designs(struct design designs[MOST_DESIGNS]);

#endif
