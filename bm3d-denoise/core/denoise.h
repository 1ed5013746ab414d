/* denoise.h: a file's pages through the devices, in bands that are read and written meanwhile. */
#ifndef CLPIX_BM3D_DENOISE_H
#define CLPIX_BM3D_DENOISE_H

#include "image/writer.h"
#include "plan.h"
#include "tiling/pool.h"

extern const struct pool_spec denoiser_pool_spec;

/* Writes the whole output. */
int denoiser_run(struct worker_pool *pool, const struct prescription *prescription,
                 const struct writer_plan *output, size_t memory);

#endif
