/* parts.h: what the files of the module share. */
#ifndef CLPIX_GDAL_PARTS_H
#define CLPIX_GDAL_PARTS_H

#include "base/report.h"
#include "image/gdal/module.h"

#include <cpl_string.h>
#include <gdal.h>

/* module.c */
/* Sets the problem, in the place of any that GDAL has reported. Returns -1. */
int refuse(const char *format, ...) PRINTF_LIKE(1, 2);
/* Whether there is one. GDAL reports some failures without returning them. */
bool has_problem(void);
void forget_problem(void);
/* Leaves a problem if there is none. Returns -1. */
int fail_in_gdal(void);
void grow_cache(int64_t bytes);

/* descriptors.c: a file system for GDAL, whose files are descriptors. */
#define DESCRIPTORS "/vsiclpix/"
int descriptors_install(int (*open_scratch)(const char *name));
/* Makes `fd`, which stays the caller's, the file at `path`. */
void descriptors_add(const char *path, int fd);
/* Visits each file that GDAL has made, at its start, until a visit fails. */
int descriptors_visit(int (*visit)(void *context, const char *name, int fd), void *context);
/* Forgets all files. Returns `status`, or -1 if a write has failed. */
int descriptors_clear(int status);

/* sources.c: opens a dataset if all that it reads is local, whole and free of code. Sets the list
 * of those files. `drivers` ends in NULL. */
GDALDatasetH sources_open(const char *name, const char *const *drivers, char ***files);

/* netcdf_size.c: the bytes that a classic netCDF file must have, or 0 for any other. */
double netcdf_size(const char *path);

/* description.c */
/* Copies the georeferencing and what is said of the dataset and its bands. */
void copy_description(GDALDatasetH to, GDALDatasetH from);
/* Sets the scale, offset and unit that CF's attributes give a dataset of HDF5. */
void apply_hdf5_attributes(GDALDatasetH label, GDALDatasetH from);
/* Names bands that have no names, where the extension of `path` tells what they hold. */
void name_by_extension(GDALDatasetH label, const char *path);
/* Returns what a copy leaves out, or NULL. */
const char *description_loss(GDALDatasetH dataset);

/* The functions of struct gdal_module: dataset.c, and then outputs.c. */
struct gdal_dataset *dataset_open(const char *name, const char *driver, size_t memory, int label,
                                  struct gdal_contents *contents);
int dataset_read(struct gdal_dataset *dataset, struct region region, bool is_mask, void *to);
void dataset_close(struct gdal_dataset *dataset);
int write_headers(const struct gdal_headers *headers);
int write_cog(const struct gdal_cog *cog);
char *label_wkt(int label);

#endif
