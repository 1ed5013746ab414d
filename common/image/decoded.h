/* decoded.h: the state of a reader whose format is one page, decoded on opening. */
#ifndef CLPIX_DECODED_H
#define CLPIX_DECODED_H

#include "backend.h"

struct decoded_image {
    struct metadata metadata;
    struct raster pixels;
    struct page pages[];
};

/* Gives the reader an empty one as its state. */
struct decoded_image *decoded_new(struct reader *reader, size_t page_count);

/* Makes the reader's page grey or RGB, with alpha if `channels` is even. */
int decoded_set_page(struct reader *reader, uint32_t width, uint32_t height, int channels,
                     enum sample_type type);

/* For the format's reader_backend. */
int decoded_read(struct reader *reader, size_t page, struct region region, void *samples);
int decoded_metadata(struct reader *reader, size_t page, struct metadata *metadata);
void decoded_close(void *state);

#endif
