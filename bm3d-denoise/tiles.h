/* tiles.h: a band of samples on the device, denoised tile by tile. */
#ifndef CLPIX_BM3D_TILES_H
#define CLPIX_BM3D_TILES_H

#include "passes.h"

enum treatment { TREAT_COPY, TREAT_ALONE, TREAT_AS_COLOUR /* with the next two samples */ };

struct band_job {
    struct queue queue;
    struct kernels kernels;
    struct buffer samples, masks, channels, result;
    struct band band;
    int page_height, tile_width;
    int sample_count;
    enum treatment *treatments; /* of each sample */
    bool keeps_means;
};

/* The pixels around a tile that decide its result. */
int tiles_halo(const struct method *method);

/* The scratch memory that a pixel of a tile or its halo needs. */
size_t tiles_bytes_per_pixel(const struct method *method, int channels, int frames);

/* Enqueues all that leads from job->samples to job->result. */
int tiles_enqueue(struct band_job *job, const struct method *method, float strength,
                  struct scratch *scratch);

void scratch_release(struct queue *queue, struct scratch *scratch);

#endif
