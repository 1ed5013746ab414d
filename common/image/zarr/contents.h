/* contents.h: the images that a store holds, and the labels of an image. */
#ifndef CLPIX_ZARR_CONTENTS_H
#define CLPIX_ZARR_CONTENTS_H

#include "store.h"

/* Folders below the store's, each once. The caller frees the list, even after a failure. */
struct zarr_list {
    char **paths;
    size_t count;
};

/* Gives "" for a store that is one image, "A/1/0" and so on for a plate, "0" and so on for a well
 * or a collection of bioformats2raw. Anything else is refused. */
int zarr_list_images(const struct zarr_store *store, struct zarr_list *list);

/* Gives "IMAGE/labels/cells" and so on, or nothing. */
int zarr_list_labels(const struct zarr_store *store, const char *image, struct zarr_list *list);

void zarr_list_free(struct zarr_list *list);

#endif
