/* header.h: the first record of a .frac file, which says what the pictures make up. */
#ifndef FRACTAL_HEADER_H
#define FRACTAL_HEADER_H

#include "container.h"
#include "fractal-encode/kernels/code.h"
#include "image/y4m/y4m.h"

enum {
    LONGEST_PICTURE_SIDE = 1 << 14,
    MOST_PICTURE_SAMPLES = 1 << 26,
    MOST_STACK_PAGES = 1 << 24,
    LONGEST_GROUP = 1 << 20
};

enum frac_source { SOURCE_PNG, SOURCE_TIFF, SOURCE_JPEG, SOURCE_Y4M, SOURCES };

/* Consecutive pages that are alike. Only their size, channels, type, is_rgb and alpha are used. */
struct frac_page_run {
    struct page page;
    size_t count;
};

/* Of all pages or frames. The range is that of 16-bit samples besides alpha. */
struct frac_samples {
    enum sample_type type;
    int least, span;
};

struct frac_header {
    int version;
    enum frac_source source;
    struct frac_samples samples;
    int tile_width, tile_height; /* of images */
    struct bytes runs;           /* of struct frac_page_run */
    struct frac_shape frame;     /* of a video */
    int keyint;
    /* Not deflated. For a video the tags of its header line; else see source_format.h. */
    struct bytes metadata;
};

int frac_header_write(struct frac_writer *writer, const struct frac_header *header);
void frac_header_free(struct frac_header *header);

/* A .frac file that is open at its first picture. */
struct frac_input {
    struct frac_reader reader;
    struct frac_header header;
};

/* The arguments are those of frac_reader_open(). Close the input even after a failure. */
int frac_input_open(struct frac_input *input, const struct file *file, const struct magic *magic);
void frac_input_close(struct frac_input *input);

/* Reads to the end of the file, checking the checksums but decoding nothing. */
int frac_count_pictures(struct frac_input *input, uint64_t *pictures, uint64_t *key_pictures);

/* The shape of a picture of one plane. */
struct frac_shape frac_plain_shape(const struct frac_header *header, int width, int height);

/* Whether a picture of this shape is within the format's limits. */
bool frac_shape_is_allowed(struct frac_shape shape);

static inline const struct frac_page_run *page_runs(const struct frac_header *header)
{
    return (const struct frac_page_run *)header->runs.data;
}

static inline size_t page_run_count(const struct frac_header *header)
{
    return header->runs.size / sizeof(struct frac_page_run);
}

struct frac_totals {
    uint64_t pages, pixels, samples, tiles;
};

struct frac_totals frac_totals(const struct frac_header *header);

/* One picture of an image. It starts zeroed, before the first. */
struct frac_tile {
    uint64_t number; /* from 1 */
    size_t run, page, page_in_run;
    struct page layout;
    struct region region;
};

/* Steps through the pages, and each page row by row. Returns false after the last tile. */
bool frac_tile_next(struct frac_tile *tile, const struct frac_header *header);

/* Alpha is not among the planes. */
struct frac_shape frac_tile_shape(const struct frac_tile *tile, const struct frac_header *header);

static inline struct frac_packing page_packing(const struct page *page)
{
    return (struct frac_packing){ page->channels, page->is_rgb, false };
}

#endif
