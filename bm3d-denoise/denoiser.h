/* denoiser.h: a file's pages through the devices, in bands that are read and written meanwhile. */
#ifndef CLPIX_BM3D_DENOISER_H
#define CLPIX_BM3D_DENOISER_H

#include "crew.h"
#include "treatments.h"
#include "writer.h"

extern const struct crew_kind denoiser_crew;

/* Writes the whole output. */
int denoiser_run(struct crew *crew, const struct prescription *prescription,
                 const struct writer_plan *output, size_t memory);

#endif
