/* patches.h: an archive's contents as parts of pages. */
#ifndef B3D_PATCHES_H
#define B3D_PATCHES_H

#include "base/file.h"
#include "image/reader.h"
#include "unpack.h"

/* Some channels of a region of a page, in the host's byte order. */
struct b3d_patch {
    size_t page;
    struct region region;
    int channel, channels;
    size_t stride;
    uint8_t *samples;
};

/* Turns chunks into the patches of a range of pages. */
struct patch_walk {
    const struct b3d_header *header;
    struct b3d_range pages;
    int (*visit)(void *state, const struct b3d_patch *patch);
    void *state;
    uint64_t bytes; /* visited so far */
};

chunk_visitor b3d_walk_chunk;

/* Fails unless the walk has seen all of its pages. */
int b3d_walk_finish(const struct patch_walk *walk, const char *name);

/* Walks any archive of an image: where the runs do not hold the pages, by way of a scratch copy. */
int b3d_walk_archive(struct context *context, struct b3d_archive *archive, struct patch_walk *walk);

/* Rows of a page that make about a chunk's worth of bytes. */
int b3d_rows_per_chunk(const struct page *page);

#endif
