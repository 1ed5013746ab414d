/* storage.h: an image as the bytes of its file, for a tool that must give those back. */
#ifndef B3D_STORAGE_H
#define B3D_STORAGE_H

#include "b3d-compress/format/header.h"
#include "base/file.h"
#include "image/reader.h"

struct b3d_storage {
    bool is_big_endian;
    bool is_planar;  /* each channel has pieces of its own */
    bool is_palette; /* the file holds one index for each pixel */
    bool is_tiled;
    int bits;                      /* of a stored sample */
    int piece_width, piece_height; /* plain strips that lie end to end count as one a plane */
    /* Pieces across, then down, then plane by plane; empty for one that a sparse file leaves out.
     * For PNG, the data of each IDAT chunk. For JPEG, none. The caller frees them. */
    struct extent *extents;
    size_t count;
};

int b3d_reader_storage(struct reader *reader, size_t page, struct b3d_storage *storage);

/* Whether the page's extents hold the samples themselves, in whole bytes. A tile is then stored
 * whole, even past the edge of the page; the last strip is short. */
bool b3d_reader_is_plain(const struct reader *reader, size_t page);

/* Whether any page is. */
bool b3d_reader_is_compressed(const struct reader *reader);

/* Why the pixels cannot be compressed anew with every other byte kept, or NULL. */
const char *b3d_reader_recoding_obstacle(struct reader *reader);

/* Why the samples cannot be given other values, or NULL. `pixels` are the extents that would
 * change in a file that is not recoded. */
const char *b3d_reader_editing_obstacle(struct reader *reader, const struct extent *pixels,
                                        size_t count);

/* Whether a reader's pages have the header's shapes and types. */
bool b3d_has_pages_of(const struct reader *reader, const struct b3d_header *header);

/* skeleton_open() for a skeleton that must have the header's pages. */
struct reader *b3d_open_skeleton_of(const struct b3d_header *header, struct file *skeleton,
                                    const char *name, size_t memory);

#endif
