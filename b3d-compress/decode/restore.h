/* restore.h: an archive back to its file, or to some of its pages.
 *
 * These take an archive from which nothing but the header has been read. */
#ifndef B3D_RESTORE_H
#define B3D_RESTORE_H

#include "b3d-compress/format/archive.h"
#include "base/file.h"
#include "image/writer.h"
#include "tiling/context.h"

/* Whether restoring only ever appends, so that the output may be a pipe. */
bool restores_in_order(const struct header *header);

/* `path` is where the output will be, or NULL for a stream. */
int restore_file(struct context *context, struct archive *archive, struct file *output,
                 const char *path);

/* Appends the pages, which the archive must have, to the writer and finishes it. */
int extract_pages(struct context *context, struct archive *archive, struct range pages,
                  struct writer *writer);

/* Decodes and checks everything. */
int test_archive(struct context *context, struct archive *archive);

#endif
