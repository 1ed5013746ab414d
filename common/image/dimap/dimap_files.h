/* dimap_files.h: the ENVI files of a DIMAP product's bands and tie-point grids. */
#ifndef CLPIX_DIMAP_FILES_H
#define CLPIX_DIMAP_FILES_H

#include "dimap.h"
#include "image/reader.h"

#include <limits.h>

/* The path of the raster's file with this extension, for the product at `dim`. */
const char *dimap_raster_path(char path[PATH_MAX], const char *dim,
                              const struct dimap_raster *raster, const char *extension);

/* Fails unless the file agrees with its header and with the document. */
struct reader *dimap_raster_open(const char *dim, const struct dimap_raster *raster);

/* The rest make files below an open folder, whose name is for messages. `below` is empty or
 * DIMAP_GRID_FOLDER. */

/* Writes the raster's header, and returns the descriptor for its big-endian samples. `place` has
 * further lines for the header. */
int dimap_raster_create(const struct file *folder, const char *below,
                        const struct dimap_raster *raster, const char *place);

int dimap_raster_copy(const struct file *folder, const char *below, const char *dim,
                      const struct dimap_raster *raster);

/* Copies what the folder of `band` holds besides rasters, such as vector data and quicklooks. */
int dimap_copy_rest(const struct file *folder, const char *dim, const struct dimap_raster *band);

/* dimap_tie_points.c */

/* Sets the tie points, if the product has grids of latitude and longitude. */
int dimap_read_tie_points(const char *dim, const struct dimap *product, struct metadata *metadata);

/* Makes those two grids from tie points that lie in rows and columns. */
int dimap_write_tie_points(const struct file *folder, const struct metadata *metadata,
                           struct dimap_raster grids[2]);

#endif
