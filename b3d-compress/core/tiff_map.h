/* tiff_map.h: which bytes of a TIFF file belong to what, and so whether its pixels can be replaced
 * while all else stays as it is. */
#ifndef B3D_TIFF_MAP_H
#define B3D_TIFF_MAP_H

#include "image/tiff/tiff_reader.h"

/* The two entries of a directory that say where its strips or tiles are. */
struct chunk_tags {
    struct tiff_entries entries;         /* the caller frees their items, even after a failure */
    struct tiff_entry *offsets, *counts; /* NULL unless each is there once, and they agree */
};

int b3d_chunk_tags_load(struct tiff_reader *tiff, uint64_t directory, struct chunk_tags *tags);

/* Their values, to be freed. */
struct extent *b3d_chunk_tags_extents(struct tiff_reader *tiff, const struct chunk_tags *tags);

/* A page's layout with its strips as the directory lists them, not joined. */
struct tiff_layout b3d_listed_layout(const struct tiff_layout *layout,
                                     const struct chunk_tags *tags);

/* Why the pages' pixels cannot be compressed anew, or NULL. `claimed_end` may be NULL; it gets the
 * end of the last directory, tag or chunk. */
const char *b3d_tiff_recoding_obstacle(struct tiff_reader *tiff, uint64_t *claimed_end);

/* Why the samples, which lie in `pixels` if the file is not compressed, cannot be given other
 * values; or NULL. */
const char *b3d_tiff_editing_obstacle(struct tiff_reader *tiff, const struct extent *pixels,
                                      size_t count);

#endif
