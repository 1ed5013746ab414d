/* plane.h: the values of a model's planes, read on the host from a chunk's bytes. */
#ifndef B3D_PLANE_H
#define B3D_PLANE_H

#include "b3d-compress/format/chunk.h"

/* Starts with only `chunk` and `model` set. */
struct plane {
    const struct chunk *chunk;
    uint32_t model;
    const struct sheet *sheet;
    uint32_t next, offset; /* the next plane's number; this one's byte in a pixel */
};

/* Steps to the model's next plane, if there is one. */
bool plane_next(struct plane *plane);

/* Reads `count` values of row y from column x on, repeating the edges. */
void plane_read(const struct plane *plane, const uint8_t *bytes, uint32_t y, int x, int count,
                uint16_t *values);

/* Sets seen[v] for each value in the model's planes. */
void planes_mark_values(struct plane plane, const uint8_t *bytes, uint8_t seen[VALUES]);

/* Whether each value in `restored` is the level that `map` gives to the one in `original`. With a
 * NULL map they must be equal. */
bool planes_follow_map(struct plane plane, const uint8_t *original, const uint8_t *restored,
                       const uint32_t *map);

#endif
