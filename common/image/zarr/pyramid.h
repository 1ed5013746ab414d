/* pyramid.h: an OME-Zarr image that is being written: its metadata, and the arrays of its levels.
 */
#ifndef CLPIX_ZARR_PYRAMID_H
#define CLPIX_ZARR_PYRAMID_H

#include "multiscale.h"
#include "resample.h"

struct zarr_pyramid {
    const struct zarr_store *source; /* or NULL */
    struct zarr_image image;
    struct zarr_stored_array levels[ZARR_MOST_LEVELS];
    double steps[ZARR_MOST_LEVELS][SERIES_AXES]; /* from the level before, or from the source */
    char paths[ZARR_MOST_LEVELS][4];
};

/* Each of these two fills a zeroed pyramid, which is then freed with zarr_image_free(). The first
 * follows an image of another store, enlarged by `ratios` along X and Y. */
int zarr_pyramid_follow(struct zarr_pyramid *pyramid, const struct zarr_store *source,
                        const char *folder, const double ratios[2]);
int zarr_pyramid_new(struct zarr_pyramid *pyramid, struct file *owner, const struct series *series,
                     enum sample_type type, const double ratios[2]);

/* Refuses chunks that zarr_pyramid_build() could not read in this memory. */
int zarr_pyramid_check(const struct zarr_pyramid *pyramid, struct file *owner, size_t memory);

/* Tells the levels where they go, below a folder of the store. The metadata is saved there if it
 * follows a source's. */
int zarr_pyramid_place(struct zarr_pyramid *pyramid, const struct zarr_store *store,
                       const char *folder);

/* Opens reducers for the levels that can be made while the first is written: as many from the
 * second on as keep every plane, and have chunks that suit `memory`. There may be none. Returns the
 * number of the first level that is left, or -1. */
int zarr_pyramid_stream(const struct zarr_pyramid *pyramid, int channels, size_t memory,
                        struct zarr_reducer **reducers);

/* Makes the levels from number `first` on, each from the stored one before it. */
int zarr_pyramid_build(const struct zarr_pyramid *pyramid, int first, bool picks, size_t memory);

#endif
