/* trailer.h: a line of history behind the end of an image file, where no other reader looks.
 *
 * It lets a file record what was done to its pixels while every byte of its own stays in place. */
#ifndef CLPIX_TRAILER_H
#define CLPIX_TRAILER_H

#include "base/file.h"
#include "image/metadata/metadata.h"

/* The bytes of the trailer, to be freed. */
char *trailer_text(const char *line);

/* Writes at file->bytes, and advances it. */
int trailer_append(struct file *file, const char *line);

/* Adds the line of the trailer that ends the file, if one does, to the history. */
int trailer_read(struct file *file, struct metadata *metadata);

#endif
