/* tile.h: one tile of covariance matrices through the kernels, and the tables that they need. */
#ifndef CLPIX_NLSAR_TILE_H
#define CLPIX_NLSAR_TILE_H

#include "opencl/buffer.h"
#include "programs.h"

/* A tile's planes have up to so many spare rows and columns beyond its halo. */
enum { TILE_SLACK = LARGEST_BLOCK + 2 * CELL };

/* A method with its tables of weights for one speckle. */
struct nlsar_trained_method {
    struct nlsar_method method;
    struct nlsar_speckle speckle;
    struct buffer sweeps; /* struct sweep for each scale of each pass; shared with the host */
    struct buffer lines;  /* struct line for each direction, likewise, if the method has them */
};

enum { KEPT_METHODS = 64 };

/* What a device works in, one tile at a time. Starts zeroed. */
struct nlsar_scratch {
    struct buffer samples, estimate, guide, blend, fringes, spectra, frequencies, dft_basis;
    struct buffer speckle, distances;   /* for training */
    struct buffer work, intensities[2]; /* for a time series */
    struct nlsar_trained_method trained[KEPT_METHODS];
    size_t trained_count;
};

struct nlsar_tile {
    struct planes planes;
    struct area core;        /* has a halo of core.left pixels all round */
    struct buffer *samples;  /* the matrices, over the core and the halo */
    struct buffer *estimate; /* over the core: the matrices, then how many pixels each is worth */
};

/* In training.c. The method with tables for this speckle, trained now unless the scratch still has
 * them. It stays valid until the next call. */
const struct nlsar_trained_method *nlsar_train(struct queue *queue, struct nlsar_scratch *scratch,
                                               const struct nlsar_method *method,
                                               const struct nlsar_speckle *speckle);

/* Sets planes and core. In the image, the core must start at multiples of CELL. */
void nlsar_tile_lay_out(struct nlsar_tile *tile, int width, int height, int halo);

/* Of the scratch. */
size_t nlsar_scratch_bytes_per_pixel(const struct nlsar_method *method);

/* Makes room for the samples, the estimate, and what lies between them. */
int nlsar_tile_reserve(struct queue *queue, struct nlsar_scratch *scratch, struct nlsar_tile *tile,
                       int channels);

/* The core and `margin` pixels all round it. */
struct area nlsar_around_core(const struct nlsar_tile *tile, int margin);

int nlsar_tile_enqueue(struct queue *queue, struct nlsar_scratch *scratch,
                       const struct nlsar_trained_method *trained, const struct nlsar_tile *tile);

/* The first step of a sweep, which leaves its guide in scratch->guide. */
int nlsar_tile_enqueue_guide(struct queue *queue, struct nlsar_scratch *scratch,
                             const struct nlsar_trained_method *trained,
                             const struct nlsar_tile *tile, int margin, int scale,
                             float pilot_share);

/* Makes room for the fringes, and sets them to none. */
int nlsar_tile_enqueue_no_fringes(struct queue *queue, struct nlsar_scratch *scratch,
                                  const struct nlsar_tile *tile);

void nlsar_scratch_free(struct queue *queue, void *own);

#endif
