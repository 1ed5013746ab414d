/* denoiser.h: a file's pages through the device, in bands that are read and written meanwhile. */
#ifndef CLPIX_BM3D_DENOISER_H
#define CLPIX_BM3D_DENOISER_H

#include "device.h"
#include "treatments.h"
#include "writer.h"

/* Holds queues and buffers from one file to the next. */
struct denoiser *denoiser_open(struct device *device);
void denoiser_close(struct denoiser *denoiser);

/* Writes the whole output, and adds the kernels' time to `kernel_seconds`. */
int denoiser_run(struct denoiser *denoiser, const struct prescription *prescription,
                 const struct writer_plan *output, double *kernel_seconds);

#endif
