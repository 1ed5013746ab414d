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

enum origin { ORIGIN_PNG, ORIGIN_TIFF, ORIGIN_JPEG, ORIGIN_Y4M, ORIGINS };

/* Pages in a row that are alike. Of `page`, the size, the channels, is_rgb and alpha count. */
struct page_run {
    struct page page;
    size_t count;
};

struct contents {
    enum origin origin;
    int tile_width, tile_height; /* of images */
    struct bytes runs;           /* of struct page_run */
    struct shape frame;          /* of a video */
    int keyint;
    /* Not deflated. For a video the tags of its header line; else see origin.h. */
    struct bytes metadata;
};

/* These two fail with a report. Free the contents even then. */
int contents_write(struct frac_writer *writer, const struct contents *contents);
int contents_read(struct frac_reader *reader, struct contents *contents);
void contents_free(struct contents *contents);

/* Whether a picture of this shape is within the format's limits. */
bool shape_is_allowed(struct shape shape);

static inline const struct page_run *page_runs(const struct contents *contents)
{
    return (const struct page_run *)contents->runs.data;
}

static inline size_t page_run_count(const struct contents *contents)
{
    return contents->runs.size / sizeof(struct page_run);
}

struct image_totals {
    uint64_t pages, pixels, samples, tiles;
};

struct image_totals image_totals(const struct contents *contents);

/* One picture of an image. It starts zeroed, before the first. */
struct image_tile {
    uint64_t number; /* from 1 */
    size_t run, page, page_in_run;
    struct page layout;
    struct region region;
};

/* Steps through the pages, and each page row by row. Returns false after the last tile. */
bool image_tile_next(struct image_tile *tile, const struct contents *contents);

/* Alpha is not among the planes. */
struct shape image_tile_shape(const struct image_tile *tile);

static inline struct packing page_packing(const struct page *page)
{
    return (struct packing){ page->channels, page->is_rgb };
}

#endif
