/* tile.h: one tile of covariance matrices through the kernels. */
#ifndef CLPIX_NLSAR_TILE_H
#define CLPIX_NLSAR_TILE_H

#include "programs.h"
#include "opencl/buffer.h"

/* A tile's planes have up to so many spare rows and columns beyond its halo. */
enum { TILE_SLACK = LARGEST_BLOCK + 2 * CELL };

/* A method fitted to a speckle: see training.h. */
struct recipe {
    struct method method;
    struct speckle speckle;
    struct buffer sweeps; /* struct sweep for each scale of each pass; shared with the host */
};

enum { KEPT_RECIPES = 64 };

/* What a device works in, one tile at a time. Starts zeroed. */
struct scratch {
    struct buffer samples, estimate, guide, blend, fringes, spectra, frequencies, waves;
    struct buffer speckle, distances; /* for training */
    struct recipe recipes[KEPT_RECIPES];
    size_t recipes_trained;
};

struct tile {
    struct planes planes;
    struct area core;        /* has a halo of core.left pixels all round */
    struct buffer *samples;  /* the matrices, over the core and the halo */
    struct buffer *estimate; /* over the core: the matrices, then how many pixels each is worth */
};

/* Sets planes and core. In the image, the core must start at multiples of CELL. */
void tile_lay_out(struct tile *tile, int width, int height, int halo);

/* Of the scratch. */
size_t scratch_bytes_per_pixel(const struct method *method);

/* Makes room for the samples, the estimate, and what lies between them. */
int tile_reserve(struct queue *queue, struct scratch *scratch, struct tile *tile, int channels);

/* The core and `margin` pixels all round it. */
struct area around_core(const struct tile *tile, int margin);

int tile_enqueue(struct queue *queue, struct scratch *scratch, const struct recipe *recipe,
                 const struct tile *tile);

/* The first step of a sweep, which leaves its guide in scratch->guide. */
int tile_enqueue_guide(struct queue *queue, struct scratch *scratch, const struct recipe *recipe,
                       const struct tile *tile, int margin, int scale, float pilot_share);

/* Makes room for the fringes, and sets them to none. */
int tile_enqueue_no_fringes(struct queue *queue, struct scratch *scratch, const struct tile *tile);

void scratch_free(struct queue *queue, void *own);

#endif
