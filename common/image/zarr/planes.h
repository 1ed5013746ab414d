/* planes.h: regions of an array's XY planes, in bounded memory, whatever its chunks and type. */
#ifndef CLPIX_ZARR_PLANES_H
#define CLPIX_ZARR_PLANES_H

#include "array.h"

struct zarr_planes;

/* With less, the array is refused. */
size_t zarr_planes_least_memory(const struct zarr_array *array);

/* The store and the array are copied. */
struct zarr_planes *zarr_planes_open(const struct zarr_store *store, const char *folder,
                                     const struct zarr_array *array, size_t memory);
void zarr_planes_close(struct zarr_planes *planes);

/* Of the page, only c, z and t count. Threads may call this at once. */
int zarr_planes_read(struct zarr_planes *planes, const struct page *page, struct region region,
                     void *samples);

#endif
