/* tiff_writer.h: the state of a writer of a TIFF file. */
#ifndef CLPIX_TIFF_WRITER_H
#define CLPIX_TIFF_WRITER_H

#include "image/backend.h"
#include "image/strip_queue.h"
#include "tiff_layout.h"

/* A directory of the output: a page or a mask. */
struct tiff_image {
    struct tiff_layout layout;
    struct extent *chunks;
    struct tiff_image *mask;
};

struct tiff_writer {
    bool is_big_endian;
    bool is_one_directory; /* ImageJ's form of a stack past 4 GiB */
    bool is_streamed;      /* the pixels go straight to the plan's stream */
    uint64_t header_bytes;
    void *extension; /* the state of a format that builds on this one */
    struct strip_queue *strips;
    size_t count;
    struct tiff_image pages[];
};

extern const struct writer_backend tiff_writer_backend;

/* A page's metadata in the output, OME-XML too. The caller frees it, even after a failure. */
int tiff_writer_metadata(struct writer *writer, size_t page, struct metadata *metadata);

/* The plan's, or else that of the input's layout, made lossless. */
uint16_t tiff_choose_compression(const struct writer_plan *plan, const struct tiff_layout *like);

/* Sets the tags that say how samples are coded, which are all that a codec needs. */
bool tiff_set_coding(TIFF *tiff, const struct tiff_layout *layout);

/* Stores uncompressed rows, from `top` on, at the places in image->chunks. */
int tiff_put_plain(struct writer *writer, const struct tiff_image *image, uint8_t *samples,
                   size_t top, size_t rows);

/* Gives the writer a state of zeroed pages, with a queue for their strips. */
struct tiff_writer *tiff_writer_new(struct writer *writer, const struct strip_coder *coder);

/* Hands rows of a compressed image to the queue. */
int tiff_queue_rows(struct writer *writer, struct tiff_image *image, const uint8_t *samples,
                    size_t top, size_t rows);

/* These make a strip_coder, whose context is the writer. The chunks go to the end of the file, and
 * their places are noted in image->chunks. */
int tiff_compress_chunk(void *context, struct strip_piece *piece);
int tiff_store_chunk(void *context, const struct strip_piece *piece);

/* Like tiff_compress_chunk(), but starts quickly, and tries harder while the chunk is larger than
 * `room`. */
int tiff_compress_within(struct writer *writer, struct strip_piece *piece, uint64_t room);

/* The piece's place in image->chunks. */
size_t tiff_chunk_index(const struct tiff_layout *layout, const struct strip_piece *piece);

#endif
