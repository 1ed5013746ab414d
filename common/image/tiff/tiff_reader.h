/* tiff_reader.h: the state of a reader of a TIFF file. */
#ifndef CLPIX_TIFF_READER_H
#define CLPIX_TIFF_READER_H

#include "image/chunk_cache.h"
#include "tiff_layout.h"

#include <pthread.h>

struct tiff_reader {
    struct reader *reader;
    struct tiff_layout *layouts; /* one for each page */
    struct page *pages;
    size_t count, room;
    uint64_t first_directory;
    size_t directory_count;
    bool is_big_endian, is_swapped, is_bigtiff;
    struct ome *ome;           /* or NULL */
    struct chunk_cache *cache; /* NULL if every page is direct */
    pthread_mutex_t lock;      /* guards `idle` */
    struct tiff_stream *idle;
};

/* The state of a reader of a TIFF file. NULL for any other, and for none. */
struct tiff_reader *tiff_reader_of(const struct reader *reader);

/* tiff_decode.c */
struct tiff_stream *tiff_borrow_stream(struct tiff_reader *tiff, uint64_t directory);
void tiff_return_stream(struct tiff_reader *tiff, struct tiff_stream *stream);
int tiff_page_metadata(struct reader *reader, size_t page, struct metadata *metadata);
/* The rows of a chunk that is not direct, until chunk_cache_release(). */
const struct raster *tiff_decode(struct tiff_reader *tiff, const struct tiff_layout *layout,
                                 size_t index);

/* micro_manager.c */
/* Sets series, c, z and t of the pages, and moves the stream. */
int micro_manager_place_pages(struct tiff_reader *tiff, struct tiff_stream *stream);
/* Copies any summary, display settings and comments to a new file, and then sets *end to where they
 * end. The index map is left out: its readers take a page's pixels to follow its directory. */
int micro_manager_copy_header(struct file *to, const struct tiff_reader *tiff, uint64_t *end);
/* Appends the extents that it reads. */
int micro_manager_list_header(struct bytes *extents, const struct tiff_reader *tiff);

/* tiff_region.c */
int tiff_read_samples(struct reader *reader, size_t page, struct region region, void *samples);
int tiff_read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask);

/* libtiff's mode for reading: no mapping, strips as they are, their offsets on demand, and no
 * directory until one is asked for. */
#define TIFF_READ_MODE "rmcOh"

#endif
