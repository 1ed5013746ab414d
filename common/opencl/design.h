/* design.h: a streaming design for an FPGA. It is one program that holds every kernel of a run,
 * because a board takes seconds to load another. */
#ifndef CLPIX_DESIGN_H
#define CLPIX_DESIGN_H

#include "device.h"

enum { MOST_DESIGNS = 16 }; /* of one tool */

struct design {
    char name[64];
    const char *source; /* as for program_get() */
    char options[512];  /* each reads -DNAME=VALUE */
};

/* The device's prebuilt binary if it has one, which must come from this design; otherwise the
 * design is compiled. */
cl_program design_get(struct device *device, const struct design *design);

/* The design as one self-contained source file, to be freed; or NULL. */
char *design_source(const struct design *design);

#endif
