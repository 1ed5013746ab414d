/* source_format.h: what an image file held besides its pixels, into a .frac file's contents and out
 * again.
 *
 * A TIFF leaves its skeleton, so that the writer can carry all that it would from the file itself.
 * PNG and JPEG leave their metadata fields, which for a plain file is nothing. */
#ifndef FRACTAL_SOURCE_FORMAT_H
#define FRACTAL_SOURCE_FORMAT_H

#include "header.h"
#include "image/reader.h"

/* Refuses pages that the format cannot hold. Free the contents even then. */
int origin_describe(struct contents *contents, struct reader *image);

/* A reader without pixels that has the pages and the metadata, to be a writer's source. */
struct reader *origin_open(const struct contents *contents, const char *name, size_t memory);

#endif
