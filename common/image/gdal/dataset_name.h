/* dataset_name.h: GDAL's names for a dataset in a container, such as HDF5:"scene.h5"://band. */
#ifndef CLPIX_DATASET_NAME_H
#define CLPIX_DATASET_NAME_H

#include <limits.h>
#include <stdbool.h>

struct dataset_name {
    const char *driver; /* NULL if it is no such name; then `file` is all of it */
    char file[PATH_MAX];
    const char *inner; /* what follows the file and its colon */
};

/* Returns whether it is such a name, and no file has it. The module has this function too. */
bool dataset_name_parse(struct dataset_name *parts, const char *name);

#endif
