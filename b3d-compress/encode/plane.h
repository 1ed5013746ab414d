/* plane.h: the values of a model's planes, read on the host from a chunk's bytes. */
#ifndef B3D_PLANE_H
#define B3D_PLANE_H

#include "b3d-compress/format/chunk.h"

/* Starts with only `chunk` and `model` set. */
struct b3d_plane {
    const struct b3d_chunk *chunk;
    uint32_t model;
    const struct row_group *group;
    uint32_t next, offset; /* the next plane's number; this one's byte in a pixel */
};

/* Steps to the model's next plane, if there is one. */
bool b3d_plane_next(struct b3d_plane *plane);

/* Reads `count` values of row y from column x on, repeating the edges. */
void b3d_plane_read(const struct b3d_plane *plane, const uint8_t *bytes, uint32_t y, int x,
                    int count, uint16_t *values);

/* Sets seen[v] for each value in the model's planes. */
void b3d_planes_mark_values(struct b3d_plane plane, const uint8_t *bytes, uint8_t seen[VALUES]);

/* Widens a range to take in each value in the model's planes. */
void b3d_planes_widen_range(struct b3d_plane plane, const uint8_t *bytes, int *least, int *most);

/* Whether each value in `restored` is the level that `map` gives to the one in `original`. With a
 * NULL map they must be equal. */
bool b3d_planes_follow_map(struct b3d_plane plane, const uint8_t *original, const uint8_t *restored,
                           const uint32_t *map);

#endif
