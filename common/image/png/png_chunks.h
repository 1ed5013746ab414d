/* png_chunks.h: the chunks of a PNG file, and the metadata in them.
 *
 * A chunk is a big-endian length, a type of four letters, the data, and a CRC-32 of the last two.
 */
#ifndef CLPIX_PNG_CHUNKS_H
#define CLPIX_PNG_CHUNKS_H

#include "base/file.h"
#include "image/metadata/png_carried.h"
#include "image/reader.h"

/* These two are written from their fields, since they change. */
static inline bool is_provenance(enum field_id id)
{
    return id == FIELD_SOFTWARE || id == FIELD_HISTORY;
}

/* Collects in FIELD_PNG_CHUNKS the optional chunks: all, or those that stay true with other pixels.
 * `data` becomes the first run of IDAT chunks, with their heads and checksums. This applies the
 * limits on metadata, and so comes before libpng reads the file. `metadata` may be NULL. */
int png_scan_chunks(struct file *file, bool keeps_all, struct metadata *metadata,
                    struct extent *data);

/* The data of each IDAT chunk; and why other IDAT chunks could not stand in, or NULL. */
int png_list_data(struct file *file, struct extent **extents, size_t *count);
const char *png_recoding_obstacle(struct file *file);

/* These write at file->bytes, and advance it. */
int png_put_chunk(struct file *file, const char *type, const void *data, size_t bytes);
int png_put_metadata(struct file *file, const struct metadata *metadata, bool is_colour);

#endif
