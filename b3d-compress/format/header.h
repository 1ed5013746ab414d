/* header.h: what an archive says about itself as a whole. */
#ifndef B3D_HEADER_H
#define B3D_HEADER_H

#include "b3d-compress/libb3d/b3d.h"
#include "base/bytes.h"
#include "image/image.h"

/* Version 2 differs only in how a file is restored from its skeleton, so other archives are still
 * written as version 1, which more releases read. */
enum { FORMAT_VERSION = 2, MOST_PAGES = 1 << 24 };

/* In the order of the format's numbers for them. */
extern const enum sample_type b3d_stored_types[];

/* How the chunks are coded. */
struct b3d_method {
    int coder; /* CODER_RANS, CODER_DEFLATE or CODER_PAPER */
    int reach;
};

struct b3d_header {
    uint32_t version; /* as read */
    struct b3d_method method;
    uint64_t file_bytes; /* of the original */

    /* The chunks restore a stream. With skeleton_bytes 0 it is the file itself. Otherwise it is a
     * skeleton (see skeleton.h) and then the pages' samples, from which the file is recoded. */
    uint64_t stream_bytes, skeleton_bytes;

    size_t page_count; /* 0 for a file that is no image */
    struct page *pages;
    bool runs_hold_pages; /* the chunks' runs are exactly the pages' samples */

    double step; /* 0 if lossless */
    size_t camera_count;
    struct b3d_camera *cameras; /* in the order of struct noise_model */
};

void b3d_header_put(struct bytes *bytes, const struct b3d_header *header);

/* Returns 0; -1 after a report; or 1, with no report, if it is malformed. */
int b3d_header_get(struct b3d_header *header, struct cursor *cursor, const char *name);

void b3d_header_free(struct b3d_header *header);

/* How many pages in a row, from `first`, have its shape and type. */
size_t b3d_header_like_pages(const struct b3d_header *header, size_t first);

/* Of pages `first` to `last`. */
uint64_t b3d_header_pixels(const struct b3d_header *header, size_t first, size_t last);
uint64_t b3d_header_sample_bytes(const struct b3d_header *header, size_t first, size_t last);

#endif
