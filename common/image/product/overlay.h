/* overlay.h: what is known of a TIFF, PNG or JPEG image beyond what its backend reads.
 *
 * That is SNAP's document in a TIFF, the SAFE folder round a Sentinel-1 measurement, and the
 * sidecars. A reader shows it in its pages, its channels' names, its masks and its metadata. */
#ifndef CLPIX_OVERLAY_H
#define CLPIX_OVERLAY_H

#include "image/backend.h"

struct overlay {
    struct page *pages;       /* take the place of the backend's */
    struct metadata metadata; /* of the first page; only the fields that an overlay may change */
    struct reader *mask;      /* or NULL */
    bool has_nodata_beside;   /* the file itself has none */
    bool is_placed_by_sidecars;
};

/* Sets reader->overlay, unless there is nothing to add. Other files are looked for beside
 * info.name, and only with reader->has_sidecars. */
int overlay_load(struct reader *reader);

/* Changes the metadata that the backend gave. */
int overlay_apply(const struct reader *reader, size_t page, struct metadata *metadata,
                  bool takes_sidecars_place);

void overlay_free(struct overlay *overlay);

#endif
