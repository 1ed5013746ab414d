/* reader_formats.h: the inside of a reader, for the code of each format. */
#ifndef CLPIX_READER_FORMATS_H
#define CLPIX_READER_FORMATS_H

#include "image/metadata/metadata.h"
#include "raster.h"
#include "reader.h"

struct reader {
    struct image_info info;
    struct file file;
    size_t memory;
    bool is_skeleton, may_be_partial;
    struct tiff_reader *tiff;

    /* A PNG or JPEG file is one page, decoded on opening. */
    struct page page;
    struct metadata metadata;
    struct raster pixels;
};

int png_load(struct reader *reader);
int jpeg_load(struct reader *reader);

/* Refuses a page past the limits in image.h. */
int reader_check_size(struct reader *reader, uint64_t width, uint64_t height, size_t pixel_bytes);

/* Sets reader->page to grey or RGB, with alpha if `channels` is even. */
int reader_set_page(struct reader *reader, uint32_t width, uint32_t height, int channels,
                    enum sample_type type);

/* A copy of a page's metadata, for the caller to free even after a failure. */
int reader_metadata(struct reader *reader, size_t page, struct metadata *metadata);

#endif
