/* mirror.h: whether a folder of archives can take the place of the folder that it was made from. */
#ifndef B3D_MIRROR_H
#define B3D_MIRROR_H

#include "b3d-compress/encode/archiver.h"
#include "cli/inputs.h"

/* Makes each file below `originals` an input whose partner is its archive below `archives`.
 * Whatever has no counterpart there that outlives `originals` becomes an input that has failed. */
int mirror_gather(struct inputs *inputs, const struct batch *batch, const char *originals,
                  const char *archives);

/* Fails unless the task's existing output is an archive of its input as that is now, and keeps
 * as much of it as the options would. */
int mirror_check_existing(struct task *task, const struct b3d_options *options);

#endif
