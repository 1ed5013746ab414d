/* band.h: a band of samples on the device, denoised tile by tile. */
#ifndef CLPIX_BM3D_BAND_H
#define CLPIX_BM3D_BAND_H

#include "plan.h"
#include "tile.h"

struct band_job {
    struct queue queue;
    enum sample_type type, result_type;
    cl_program design; /* as in struct tile */
    struct buffer samples, masks, channels, result;
    struct band band;
    int page_height, tile_width;
    int sample_count, treatment_count;
    struct treatment *treatments;
};

/* Enqueues all that leads from job->samples to job->result. */
int band_enqueue(struct band_job *job, struct scratch *scratch);

#endif
