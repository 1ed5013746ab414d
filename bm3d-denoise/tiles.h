/* tiles.h: a band of samples on the device, denoised tile by tile. */
#ifndef CLPIX_BM3D_TILES_H
#define CLPIX_BM3D_TILES_H

#include "passes.h"
#include "treatments.h"

struct band_job {
    struct queue queue;
    enum sample_type type, result_type;
    struct buffer samples, masks, channels, result;
    struct band band;
    int page_height, tile_width;
    int sample_count, treatment_count;
    struct treatment *treatments;
};

/* The pixels around a tile that decide its result. */
int tiles_halo(const struct method *method);

/* The scratch memory that a pixel of a tile or its halo needs. */
size_t tiles_bytes_per_pixel(const struct treatment *treatment, int frames);

/* Enqueues all that leads from job->samples to job->result. */
int tiles_enqueue(struct band_job *job, struct scratch *scratch);

void scratch_release(struct queue *queue, struct scratch *scratch);

#endif
