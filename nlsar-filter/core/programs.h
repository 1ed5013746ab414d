/* programs.h: the programs, each built when it is first asked for. NULL is a reported failure. */
#ifndef CLPIX_NLSAR_PROGRAMS_H
#define CLPIX_NLSAR_PROGRAMS_H

#include "method.h"
#include "opencl/launch.h"

/* No block of a GPU's sweep is taller or wider than this. A CPU's blocks end with their area. */
enum { LARGEST_BLOCK = GROUP_WIDTH };

cl_program nlsar_stream_program(struct device *device);
cl_program nlsar_quicklook_program(struct device *device, const struct nlsar_method *method);
cl_program nlsar_guide_program(struct device *device, const struct nlsar_method *method);
cl_program nlsar_fringe_program(struct device *device);
cl_program nlsar_temporal_program(struct device *device);

/* Also gives the grid that covers `area`. */
cl_program nlsar_sweep_program(struct device *device, const struct nlsar_method *method,
                               const struct nlsar_pass *pass, struct area area, struct grid *grid);

#endif
