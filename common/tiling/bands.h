/* bands.h: the driver that takes a filter over the pages of an image, in bands with halos.
 *
 * A band is whole rows, because that is what a writer takes. Workers read, transfer and write their
 * bands side by side, and take turns at a device's kernels, which fill it and share one scratch. */
#ifndef CLPIX_BANDS_H
#define CLPIX_BANDS_H

#include "context.h"
#include "image/reader.h"
#include "opencl/buffer.h"

/* A filter's worker begins with this. */
struct band {
    struct queue queue;
    size_t page;
    int top, height;               /* of the input's rows, with the halo */
    int result_top, result_height; /* of the output's rows */
    int tile_width;                /* from band_cut(), without the halo */
    struct buffer samples, masks, result;
    size_t sample_bytes, mask_bytes, result_bytes; /* that are yet to be transferred */
};

/* What --memory allows one band, and its device's scratch. */
struct band_budget {
    size_t band, scratch;
    size_t launch;     /* the scratch of a tile whose launches are short enough; more still works */
    size_t memory;     /* all of the context's, for messages */
    int band_multiple; /* a page has a multiple of this many bands, so that every device has work */
};

/* A page, and what a filter needs of its bands and tiles. */
struct tiling_spec {
    int width, height, halo;
    int cell;                                  /* cuts fall on its multiples */
    int slack;                                 /* the spare rows and columns of a tile, at most */
    size_t band_pixel_bytes, tile_pixel_bytes; /* what one pixel costs in each */
};

struct band_filter {
    struct pool_spec spec;
    double scratch_share; /* optional: a CPU's scratch may take this part of memory; else half */
    double band_share;    /* optional: the bands may take this part at most */
    size_t ample_scratch; /* optional: more than this gains a CPU nothing */
    /* Given the band's page and result_top, sets its other rows. One at a time, in order. */
    int (*cut)(void *state, struct band *band, const struct band_budget *budget);
    /* Reserves the band's buffers, and fills the host's side of its samples and masks. */
    int (*read)(void *state, struct band *band);
    /* Enqueues all that leads from those to the result. */
    int (*enqueue)(void *state, struct band *band, void *scratch);
    /* One at a time, in order. */
    int (*write)(void *state, struct band *band);
};

/* Divides the memory that the readers leave between `workers` bands and the scratch on `device`. */
struct band_budget band_budget(const struct context *context, const struct band_filter *filter,
                               const struct device *device, int workers);

/* Makes `pages` of the output, but for those with is_skipped, on at most `workers` of the pool that
 * context_pool() gave. */
int bands_run(struct context *context, const struct band_filter *filter, void *state,
              const struct page *pages, size_t page_count, int workers);

/* For `cut`, where the output has the input's size. `name` is for messages. */
int band_cut(struct band *band, const struct band_budget *budget, struct tiling_spec tiling,
             const char *name);

/* For `read`. The second reserves for and reads the band's rows of several pages, which are alike,
 * one after another. Its result has room for `output_count` pages like `output`. */
int band_reserve(struct band *band, size_t sample_bytes, size_t mask_bytes, size_t result_bytes);
int band_read(struct band *band, struct reader *reader, const size_t *pages, size_t count,
              const struct page *output, size_t output_count);

/* Enqueues the transfer of the samples and masks, once. For a `read` that runs kernels on them. */
int band_upload(struct band *band);

/* What the driver does between `read` and `write`, for a caller with a loop of its own, as over
 * the frames of a video. */
int band_process(struct worker_pool *pool, const struct band_filter *filter, void *state,
                 struct band *band, size_t page_pixels);

/* For the pool's release_worker. */
void band_release(void *worker);

#endif
