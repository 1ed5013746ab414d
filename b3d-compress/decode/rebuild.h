/* rebuild.h: a recoded file, from its skeleton and its pixels. */
#ifndef B3D_REBUILD_H
#define B3D_REBUILD_H

#include "b3d-compress/format/archive.h"
#include "base/file.h"
#include "tiling/context.h"

int b3d_rebuild_file(struct context *context, struct b3d_archive *archive,
                     const struct file *output);

#endif
