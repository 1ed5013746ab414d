/* patches.h: an archive's contents as parts of pages. */
#ifndef B3D_PATCHES_H
#define B3D_PATCHES_H

#include "base/file.h"
#include "image/reader.h"
#include "unpack.h"

/* Some channels of a region of a page, in the host's byte order. */
struct patch {
    size_t page;
    struct region region;
    int channel, channels;
    size_t stride;
    uint8_t *samples;
};

/* Turns chunks into the patches of a range of pages. */
struct patch_walk {
    const struct header *header;
    struct range pages;
    int (*visit)(void *context, const struct patch *patch);
    void *context;
    uint64_t bytes; /* visited so far */
};

chunk_visitor walk_chunk;

/* Fails unless the walk has seen all of its pages. */
int walk_finish(const struct patch_walk *walk, const char *name);

/* Walks any archive of an image: where the runs do not hold the pages, by way of a scratch copy. */
int walk_archive(struct task *task, struct archive *archive, struct patch_walk *walk);

/* Whether a reader's pages have the header's shapes and types. */
bool has_pages_of(const struct reader *reader, const struct header *header);

/* Rows of a page that make about a chunk's worth of bytes. */
int band_rows(const struct page *page);

/* skeleton_open() for a skeleton that must have the header's pages. */
struct reader *open_skeleton_of(const struct header *header, struct file *skeleton,
                                const char *name, size_t memory);

#endif
