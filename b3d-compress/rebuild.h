/* rebuild.h: a recoded file, from its skeleton and its pixels. */
#ifndef B3D_REBUILD_H
#define B3D_REBUILD_H

#include "archive.h"
#include "cli/tool.h"

int rebuild_file(struct task *task, struct archive *archive, const struct output *output);

#endif
