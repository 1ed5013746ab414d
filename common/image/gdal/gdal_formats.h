/* gdal_formats.h: ENVI, ISCE, ROI_PAC, VRT, netCDF and HDF5, which a module reads through GDAL.
 *
 * Their files are recognised without the module, so that no other run waits for GDAL to load. */
#ifndef CLPIX_GDAL_FORMATS_H
#define CLPIX_GDAL_FORMATS_H

#include "dataset_name.h"
#include "image/writer.h"

/* GDAL's name for the driver of a dataset or a file that is no TIFF, PNG or JPEG; or NULL. For
 * netCDF and HDF5 it is that of either. These three report nothing. */
const char *gdal_driver(const char *name);

/* Whether a folder's walk should take this file. Other files may share the stem of a header, and
 * other formats are built on HDF5. */
bool gdal_is_image(const char *path);

/* Whether this file only describes another. */
bool gdal_is_header(const char *path);

/* The coordinate system as WKT 1, or an empty text, for the caller to free. */
char *gdal_wkt(const char *name, const struct metadata *metadata);

/* In tiff/tiff_cog.c. Writes a TIFF, which is cloud-optimised if the source is. */
struct writer *cog_writer_open(const struct writer_plan *plan);

#endif
