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
bool b3d_restores_in_order(const struct b3d_header *header);

/* `path` is where the output will be, or NULL for a stream. */
int b3d_restore_file(struct context *context, struct b3d_archive *archive, struct file *output,
                     const char *path);

/* Appends the pages, which the archive must have, to the writer and finishes it. */
int b3d_extract_pages(struct context *context, struct b3d_archive *archive, struct b3d_range pages,
                      struct writer *writer);

/* Decodes and checks everything. */
int b3d_test_archive(struct context *context, struct b3d_archive *archive);

#endif
