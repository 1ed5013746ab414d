/* view.h: a file as a list of parts, each of which is made from an archive's stream in one way. */
#ifndef B3D_VIEW_H
#define B3D_VIEW_H

#include "stream.h"

enum part_kind {
    PART_STREAM,
    PART_ZEROS,
    PART_MADE,     /* bytes of view->made */
    PART_SAMPLES,  /* a page, in the layout of a TIFF */
    PART_PNG_DATA, /* a page, as IDAT chunks */
};

struct part {
    enum part_kind kind;
    uint64_t size;
    uint64_t from; /* in the stream, or in view->made */
    const struct page *page;
    bool is_planar, is_big_endian;
    uint64_t start; /* in the file; set by b3d_view_add() */
};

/* Starts with only `stream` set. */
struct b3d_view {
    struct b3d_stream *stream;
    struct bytes parts, made;
    uint64_t size;
};

/* A lack of memory shows in b3d_view_error(). */
void b3d_view_add(struct b3d_view *view, struct part part);
void b3d_view_add_bytes(struct b3d_view *view, const void *bytes, size_t size);
void b3d_view_add_copy(struct b3d_view *view, const struct b3d_view *other, uint64_t offset,
                       uint64_t size);
int b3d_view_error(const struct b3d_view *view);
void b3d_view_free(struct b3d_view *view);

/* Bytes past the end count as damage. `count` may be NULL. */
int b3d_view_read(const struct b3d_view *view, void *bytes, size_t size, uint64_t offset,
                  size_t *count, int threads);

/* A recoded file with its pixels uncompressed. `old` is the original with zeros for them. */
int b3d_view_tiff(struct b3d_view *view, const struct b3d_view *old);
int b3d_view_png(struct b3d_view *view, const struct b3d_view *old);

/* These read the two kinds of page as b3d_stream_read_some() does. `at` counts within the part. */
int b3d_read_samples(struct b3d_stream *stream, const struct part *part, uint8_t *bytes,
                     size_t *size, uint64_t at, int threads);
int b3d_read_png_data(struct b3d_stream *stream, const struct part *part, uint8_t *bytes,
                      size_t *size, uint64_t at, int threads);

#endif
