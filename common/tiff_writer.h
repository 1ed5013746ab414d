/* tiff_writer.h: the part of a writer that concerns TIFF. */
#ifndef CLPIX_TIFF_WRITER_H
#define CLPIX_TIFF_WRITER_H

#include "tiff_layout.h"
#include "writer_formats.h"

/* A directory of the output: a page or a mask. */
struct tiff_image {
    struct tiff_layout layout;
    struct extent *chunks;
    struct tiff_image *mask;
};

struct tiff_writer {
    bool is_big_endian;
    bool is_one_directory; /* ImageJ's form of a stack past 4 GiB */
    size_t count;
    struct tiff_image pages[];
};

/* Sets the tags that say how samples are coded, which are all that a codec needs. */
bool tiff_set_coding(TIFF *tiff, const struct tiff_layout *layout);

/* Store rows of an image from `top` on. Uncompressed rows go to the places in image->chunks.
 * Compressed ones, in whole rows of chunks, go to the end of the file, and are noted there. */
int tiff_put_plain(struct writer *writer, const struct tiff_image *image, uint8_t *samples,
                   size_t top, size_t rows);
int tiff_put_compressed(struct writer *writer, struct tiff_image *image, uint8_t *samples,
                        size_t top, size_t rows);

#endif
