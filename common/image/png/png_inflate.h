/* png_inflate.h: the pixels of a PNG file, over twice as fast as libpng gives them. */
#ifndef CLPIX_PNG_INFLATE_H
#define CLPIX_PNG_INFLATE_H

#include "image/decoded.h"

/* How the file stores its page. */
struct png_coding {
    struct extent data; /* the IDAT chunks */
    int pixel_bits;
    bool is_interlaced;
    /* A palette's indices, and grey of under 8 bits, stand for these pixels. */
    bool has_table;
    uint8_t table[256][4];
    /* Otherwise, if the page has alpha that the file lacks, this pixel is the transparent one. */
    union {
        uint8_t u8[3];
        uint16_t u16[3];
    } key;
};

/* Fills the decoded image's pixels, once its page is set. */
int png_inflate(struct reader *reader, const struct png_coding *coding);

#endif
