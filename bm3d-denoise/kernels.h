/* kernels.h: the programs that a method needs for one kind of pixel. */
#ifndef CLPIX_BM3D_KERNELS_H
#define CLPIX_BM3D_KERNELS_H

#include "device.h"
#include "image.h"
#include "method.h"

struct kernels {
    cl_program samples; /* decode, encode, pass_through */
    cl_program planes;  /* the other kernels that work pixel by pixel */
    struct pass_kernels {
        cl_program match, filter, colour_filter;
    } passes[MOST_PASSES];
};

/* With no method, only what passes samples through. One thread at a time may call this. */
int kernels_get(struct kernels *kernels, struct device *device, const struct page *page,
                enum sample_type result_type, const struct method *method, bool has_colour);

#endif
