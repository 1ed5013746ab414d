/* excerpt.h: what -l and --pages need of an archive that comes down a pipe, as a sparse file. */
#ifndef B3D_EXCERPT_H
#define B3D_EXCERPT_H

#include "b3d-compress/format/archive.h"

/* An archive that can be opened more than once, and read in any order. */
struct b3d_excerpt {
    char path[32]; /* unless it is the input's own */
    int fd;
};

/* Returns the path to open in place of `input`, which may be "-", or NULL. Of a pipe it keeps the
 * chunks of `pages`, and those where a TIFF's first directory and its values usually lie. Close it
 * even after a failure. */
const char *b3d_excerpt_open(struct b3d_excerpt *excerpt, const char *input, const char *name,
                             struct b3d_range pages);
void b3d_excerpt_close(struct b3d_excerpt *excerpt);

#endif
