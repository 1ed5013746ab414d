/* programs.h: the programs, each built when it is first asked for. */
#ifndef CLPIX_BM3D_PROGRAMS_H
#define CLPIX_BM3D_PROGRAMS_H

#include "method.h"

/* decode, encode and pass_through, for pixels of `channels` samples. Only with `corrects` do
 * they apply a dark pattern and stripes. */
cl_program bm3d_samples_program(struct device *device, int channels, enum sample_type in,
                                enum sample_type out, bool corrects);

/* The kernels that measure stripes. */
cl_program bm3d_stripes_program(struct device *device, int channels, enum sample_type type);

/* The other kernels that work pixel by pixel. */
cl_program bm3d_planes_program(struct device *device);

/* clear_sums and subtract_noise, for cubes. */
cl_program bm3d_cube_sums_program(struct device *device);

/* make_guide and match. */
cl_program bm3d_match_program(struct device *device, const struct bm3d_pass *pass);

/* measure_spectrum and filter, with fixed transforms. */
cl_program bm3d_filter_program(struct device *device, const struct bm3d_pass *pass, int group);

/* filter, with learnt ones. */
cl_program bm3d_ridge_program(struct device *device);

/* Whether the streaming design computes this method. */
bool bm3d_design_serves(const struct bm3d_method *method);

/* The streaming design. It has the kernels on samples and on planes too. */
cl_program bm3d_streaming_program(struct device *device, int channels, enum sample_type in,
                                  enum sample_type out);

#endif
