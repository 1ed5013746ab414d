/* picture.h: a whole image in memory, for the programs in tests/tools. */
#ifndef CLPIX_PICTURE_H
#define CLPIX_PICTURE_H

#include "image/image.h"

struct picture {
    int width, height, channels, pages;
    enum sample_type type; /* in the file */
    float *values;         /* for the caller to free */
};

static inline size_t picture_size(const struct picture *picture)
{
    return (size_t)picture->width * picture->height * picture->channels * picture->pages;
}

/* Any file that the tools read, if its pages are alike and its samples real. */
int picture_load(struct picture *picture, const char *path);

/* Rounds and clamps to u8 or u16. A name that ends in .png gives the first page as a PNG, which
 * must be u8; any other gives a TIFF. Uses libpng and libtiff, not the writer under test. */
int picture_save(const struct picture *picture, const char *path);

#endif
