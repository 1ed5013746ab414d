/* frame.h: an array as a header and an archive's chunks. man/b3d.5 defines it. */
#ifndef B3D_FRAME_H
#define B3D_FRAME_H

#include "b3d-compress/core/job.h"

enum { MOST_FRAME_HEADER = 512 };

/* Checks an array, and gives the bytes of its samples. */
int b3d_array_check(const struct b3d_array *array, size_t *sample_bytes);
enum sample_type b3d_array_type(const struct b3d_array *array);

void b3d_frame_header_put(struct bytes *bytes, const struct b3d_array *array,
                          struct b3d_method method);

struct frame_header {
    struct b3d_array array;
    int reach;
    size_t size, sample_bytes; /* of the header, and of the array */
};

int b3d_frame_header_get(struct frame_header *header, const uint8_t *frame, size_t size);

/* Narrow rows would leave most of the coder's lanes idle, so a run may hold them as tiles side by
 * side. Every other tile is mirrored, and so is every other run, so that like edges meet. A run's
 * place in a page means nothing in a frame, and its fields say this instead. */
static inline uint32_t run_tiles(const struct row_run *run)
{
    return run->x + 1;
}

static inline bool run_is_upside_down(const struct row_run *run)
{
    return run->y;
}

/* Copies a run's bytes from the order of the array to that of its tiles, or back. */
enum tiling { INTO_TILES, OUT_OF_TILES };
void b3d_run_tile(const struct b3d_chunk *chunk, const struct row_run *run, enum tiling direction,
                  uint8_t *to, const uint8_t *from);

#endif
