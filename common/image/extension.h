/* extension.h: the format that a file's name promises. */
#ifndef CLPIX_EXTENSION_H
#define CLPIX_EXTENSION_H

#include "image.h"

enum named_format {
    NAMED_TIFF = FORMAT_TIFF,
    NAMED_PNG = FORMAT_PNG,
    NAMED_JPEG = FORMAT_JPEG,
    NAMED_ZARR = FORMAT_ZARR,
    NAMED_ENVI = FORMAT_ENVI,
    NAMED_ISCE = FORMAT_ISCE,
    NAMED_GDAL = FORMAT_GDAL,
    NAMED_DIMAP = FORMAT_DIMAP,
    NAMED_Y4M,
    NAMED_B3D,
    NAMED_FRAC,
    NAMED_FOREIGN, /* one that no tool writes */
    NAMED_NOTHING  /* as by out, out.tmp and scan.001 */
};

enum named_format extension_format(const char *path);

/* For a map of measured values: ENVI or ISCE if its name says so, and otherwise TIFF. `path` may be
 * NULL. */
enum named_format extension_map_format(const char *path);

/* The usual extension, with its dot, of a format that comes before NAMED_FOREIGN. */
const char *extension_of(enum named_format format);

/* Fails if the name of a file that is to hold `format` promises another. `path` may be NULL. */
int extension_check(const char *path, enum named_format format);

#endif
