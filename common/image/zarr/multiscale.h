/* multiscale.h: the OME metadata of one image, or of one image of labels. */
#ifndef CLPIX_ZARR_MULTISCALE_H
#define CLPIX_ZARR_MULTISCALE_H

#include "array.h"

enum { ZARR_MOST_LEVELS = 32 };

#define ZARR_HISTORY "clpix_history" /* an attribute with a line for each tool that has run */

/* The centre of sample i lies at translation + i * scale, by enum series_axis. */
struct zarr_level {
    const char *path; /* of its array, below the image's folder */
    double scale[SERIES_AXES], translation[SERIES_AXES];
};

struct zarr_image {
    struct zarr_group group; /* has all the attributes, known or not */
    struct zarr_axes axes;
    int level_count;
    struct zarr_level levels[ZARR_MOST_LEVELS]; /* the largest first */
    struct zarr_array array;                    /* the first level's */
};

/* How a channel is shown. */
struct zarr_channel {
    const char *name;       /* or NULL */
    int32_t colour;         /* 0xRRGGBB, or -1 */
    double start, end;      /* the values that are shown darkest and brightest, or NaN */
    double lowest, highest; /* of the slider, or NaN */
};

/* The image is the caller's to free after either of these, even after a failure. The second gives
 * one level, named "0", the axes YX and those of TCZ that are longer than 1, and the series' steps
 * and names; its array is zarr_array_new()'s with the series' shape. */
int zarr_image_load(const struct zarr_store *store, const char *folder, struct zarr_image *image);
int zarr_image_new(struct file *owner, int version, const struct series *series,
                   enum sample_type type, struct zarr_image *image);
void zarr_image_free(struct zarr_image *image);

/* Writes the group, whose one multiscale then lists image->levels. The arrays are the caller's. */
int zarr_image_save(const struct zarr_store *store, const char *folder,
                    const struct zarr_image *image);

/* Sets the steps, has_spacing and the names of a series that has its sizes. */
int zarr_image_describe(const char *name, const struct zarr_image *image, struct series *series);

struct zarr_channel zarr_image_channel(const struct zarr_image *image, int c);

/* Changes what `channel` gives, in attributes that the image may share with its copies. */
int zarr_image_set_channel(struct file *owner, struct zarr_image *image, int c,
                           const struct zarr_channel *channel);

struct reader;

/* Of a reader of one image. NULL unless it is of FORMAT_ZARR. */
const struct zarr_image *zarr_reader_image(const struct reader *reader);

#endif
