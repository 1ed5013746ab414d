/* storage.h: an image as the bytes of its file, for a tool that must give those back. */
#ifndef B3D_STORAGE_H
#define B3D_STORAGE_H

#include "reader.h"

struct storage {
    /* The extents hold the samples themselves, in whole bytes. A tile is stored whole, even past
     * the edge of the page; the last strip is short. */
    bool is_plain;
    bool is_compressed;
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

/* The file, or the copy of a pipe. It stays the reader's. */
int reader_fd(const struct reader *reader);

int reader_storage(struct reader *reader, size_t page, struct storage *storage);

/* NULL if all that the file holds would survive this: zero the extents, open the rest with
 * READER_SKELETON, and write the same pixels with no history. Otherwise, what would be lost. */
const char *reader_recoding_loss(struct reader *reader);

#endif
